"""The aggregations of the analytics workload: each module here defines some SHAPES."""
