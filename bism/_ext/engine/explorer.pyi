from typing import final

@final
class Explorer: ...
