"""Joint limits: the presets, and the research behind them."""
