from typing import final

@final
class Goal: ...
