"""What `AdaptiveSVOR`, `OrdinalBoost` and `AutoOrdinal` are made of."""
