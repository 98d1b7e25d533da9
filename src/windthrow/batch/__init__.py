"""Baking a folder of models, for `windthrow bake FOLDER`.

Workers only read: each turns a job into the bytes of a GLB. The process that gave the command
does all the writing, so local workers and a cluster's are alike, and either may die at any time.
"""

__all__: list[str] = []
