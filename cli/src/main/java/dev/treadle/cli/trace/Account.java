package dev.treadle.cli.trace;

/** Where the time of one goroutine, group or region went. */
final class Account {
    final Times times = new Times();
    String name = "";

    /** How many goroutines or regions it sums up. */
    long count;

    /** A goroutine's waits for a P, or a region's lengths. */
    long samples;

    long total;
    long longest;

    /** The regions whose length is known only as a lower bound. They count towards the longest, and not the mean. */
    long partial;

    void sample(long nanos) {
        samples++;
        total += nanos;
        longest = Math.max(longest, nanos);
    }

    void add(Account other) {
        times.add(other.times, 1);
        count++;
        samples += other.samples;
        partial += other.partial;
        total += other.total;
        longest = Math.max(longest, other.longest);
    }

    long mean() {
        return samples == 0 ? 0 : total / samples;
    }

    /** The time in which it wanted a CPU or a thread, by which accounts are ranked. */
    long active() {
        return times.in(State.RUNNING) + times.in(State.RUNNABLE) + times.in(State.SYSCALL) + times.in(State.DETACHED);
    }
}
