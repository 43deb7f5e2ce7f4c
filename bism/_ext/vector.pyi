from typing import final

@final
class Vector: ...
