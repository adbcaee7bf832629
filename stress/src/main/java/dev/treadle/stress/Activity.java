package dev.treadle.stress;

import java.util.Random;

/** One kind of work in the soak. Each checks its own result, and returns how many operations it did. */
enum Activity {
    SPAWNS(Flows::spawns),
    CHANNELS(Flows::channels),
    SELECTS(Flows::selects),
    LOCKS(Flows::locks),
    READ_LOCKS(Requests::readMostly),
    JDK_HAND_OFFS(Requests::jdkHandOffs),
    OVERLOAD(Requests::overload),
    TIMERS(Waits::timers),
    GROUPS(Waits::groups),
    SOCKETS(Waits::sockets),
    BLOCKING(Upsets::blockingCalls),
    LOOPS(Upsets::busyLoops),
    COMPUTATIONS(Computations::run),
    RESIZES(Upsets::resizes),
    DUMPS(Upsets::dumps);

    interface Work {
        long run(Random random) throws Exception;
    }

    @SuppressWarnings("ImmutableEnumChecker") // A reference to a static method.
    final Work work;

    Activity(Work work) {
        this.work = work;
    }

    static void expect(boolean holds, String otherwise) {
        if (!holds) throw new IllegalStateException(otherwise);
    }

    static void expect(long actual, long expected, String what) {
        if (actual != expected) throw new IllegalStateException(what + " is " + actual + ", and should be " + expected);
    }
}
