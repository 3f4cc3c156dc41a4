"""The naive kernel in each language, as a baseline that shows what the tuning bought.

Each is a backend, to be named as `module:Class`. None is part of the product.
"""
