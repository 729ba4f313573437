"""The methods behind scikit-learn's interface. Nothing below this package needs scikit-learn."""
