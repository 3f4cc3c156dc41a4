"""What the benchmarks are made of: texts, contenders, the timer and the record."""
