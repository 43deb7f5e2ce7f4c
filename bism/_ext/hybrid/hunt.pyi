from typing import final

@final
class Hunt: ...
