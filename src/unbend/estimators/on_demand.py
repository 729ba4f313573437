"""Fitted attributes that are too large to keep, and are computed when they are read."""


class costly(property):
    """A property that `dir` does not list."""


class OnDemand:
    def __dir__(self) -> list[str]:
        """scikit-learn reads every listed attribute, if only to show the model in a notebook."""
        return [
            name
            for name in object.__dir__(self)
            if not isinstance(getattr(type(self), name, None), costly) and hasattr(self, name)
        ]
