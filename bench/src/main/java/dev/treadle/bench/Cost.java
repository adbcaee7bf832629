package dev.treadle.bench;

/** What one operation allocates and executes, in the whole process. The instructions are NaN where perf cannot count them. */
record Cost(double bytes, double instructions) {}
