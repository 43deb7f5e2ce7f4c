from typing import final

@final
class Tally: ...

@final
class Leaders: ...
