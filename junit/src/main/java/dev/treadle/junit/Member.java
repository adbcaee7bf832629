package dev.treadle.junit;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.sched.Routine;
import java.util.SplittableRandom;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A goroutine in a bubble. Its fields belong to the {@link BubbleCarrier}'s thread, and so to whatever is mounted on it. */
final class Member {
    /** What it was doing when it last unmounted. */
    enum Pause {
        NEW,
        BEFORE_CALL,
        IN_CALL,
        BLOCKED,
        BEFORE_ACCESS,
        IN_LOOP;

        /** Tells whether the step that follows is only a part of one, and so does not count towards the limit. */
        boolean splitsAStep() {
            return this == BEFORE_ACCESS || this == IN_LOOP;
        }
    }

    /** The JDK and JUnit number their threads and pools throughout the JVM, so a replay would show other numbers. */
    private static final Pattern NUMBERED =
            Pattern.compile("^(Thread|Timer|pool|ForkJoinPool|junit-timeout-thread)-\\d+");

    final Routine routine;

    /** Counts from 1 in each bubble, so that it is the same in a replay, as the goroutine's id is not. */
    final int number;

    /** The number of the goroutine that started it, or 0. */
    final int creator;

    final @Nullable CallSite origin;

    /** Its own, so that how much one goroutine draws changes nothing for another. */
    final SplittableRandom random;

    long priority;
    boolean runnable;

    Pause pause = Pause.NEW;

    @Nullable
    CallSite site;

    /** Set while it yields at a switch point. */
    boolean switching;

    /** Turns of loops in its present step. */
    int loops;

    /** Reads of the clock and spin-waits since it last blocked. */
    long spins;

    /** The initializers of classes under test that it is in. */
    int initializers;

    /** How often the clock had jumped when it last blocked. */
    long blockedAtJump;

    boolean wantsRealThreads;

    Member(Routine routine, int number, @Nullable Member creator, @Nullable CallSite origin, Chooser chooser) {
        this.routine = routine;
        this.number = number;
        this.creator = creator == null ? 0 : creator.number;
        this.origin = origin;
        this.random = chooser.split();
        this.priority = chooser.firstPriority();
    }

    Thread thread() {
        return routine.thread();
    }

    @Override
    public String toString() {
        String name = NUMBERED.matcher(thread().getName()).replaceFirst("$1");
        return "goroutine " + number + (name.isEmpty() ? "" : " \"" + Text.inert(name) + "\"");
    }
}
