from typing import Annotated

import pinfold


@pinfold.tool
def my_tool(path: Annotated[str, "The file, relative to the workspace"]) -> str:
    """Count the lines in a file"""
    with open(path, "rb") as file:
        return f"{sum(1 for _ in file)} lines"
