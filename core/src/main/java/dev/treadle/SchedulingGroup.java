package dev.treadle;

import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.GroupStats;
import dev.treadle.internal.account.Account;
import dev.treadle.internal.account.Group;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.sched.Membership;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A named kind of work, such as one endpoint's requests, with its own accounts and its own share of the CPU.
 *
 * {@snippet :
 * SchedulingGroup reports = SchedulingGroup.named("reports");
 * reports.setWeight(25);
 * try (var entry = reports.enter()) {
 *     build();
 *     log(entry.cpuTime(), entry.runnableTime());
 * }
 * }
 *
 * <p>While Ps are short, the groups that want them split them by weight, however many goroutines each has. Goroutines in
 * no group count as one more, of weight 100. An idle group's share goes to the others. Every method is thread-safe.
 */
public final class SchedulingGroup {
    /** The most groups that a JVM can have. A group is never removed. */
    public static final int MAX_GROUPS = Group.MOST_GROUPS;

    private static final Map<Group, SchedulingGroup> ALL = new ConcurrentHashMap<>();

    private final Group group;

    private SchedulingGroup(Group group) {
        this.group = group;
    }

    /**
     * Returns the JVM's group of this name, and creates it with a weight of 100 if there is none.
     *
     * @throws IllegalArgumentException if the name is blank, or longer than 200 characters
     * @throws IllegalStateException if it would be one more than {@link #MAX_GROUPS}
     */
    public static SchedulingGroup named(String name) {
        Group known = Group.find(Objects.requireNonNull(name, "the name is null"));
        if (known != null) return of(known);
        Group fresh = Group.named(name);
        Membership.prepareClocks();
        return of(fresh);
    }

    /** Returns the group that the calling thread is in. */
    public static Optional<SchedulingGroup> current() {
        return Optional.ofNullable(Membership.currentGroup()).map(SchedulingGroup::of);
    }

    private static SchedulingGroup of(Group group) {
        SchedulingGroup known = ALL.get(group);
        return known != null ? known : ALL.computeIfAbsent(group, SchedulingGroup::new);
    }

    public String name() {
        return group.name();
    }

    public int weight() {
        return group.weight();
    }

    /**
     * Sets its share, which takes effect at once.
     *
     * @throws IllegalArgumentException unless it is from 1 to 10,000
     */
    public void setWeight(int weight) {
        group.setWeight(weight);
    }

    /**
     * Puts the calling thread in this group until the entry is closed. Goroutines that it starts meanwhile belong to the
     * group for life. Entries nest. While Ps are short, the caller may wait here for the group's turn.
     */
    public Entry enter() {
        var entry = new Entry(this);
        Membership.enter(entry.account, group);
        return entry;
    }

    /**
     * Tells whether this group's work has a standing wait for a P, so that new work is better refused. That is a wait above
     * 5 ms that has lasted for 100 ms, or for as long as two of its long jobs take. It costs one read.
     */
    public boolean isOverloaded() {
        return group.isOverloaded();
    }

    /** Returns its accounts, as of now. */
    public GroupStats stats() {
        return Diagnostics.group(name()).orElseThrow();
    }

    @Override
    public String toString() {
        return Text.inert(name());
    }

    /** One thread's stay in a group. Its times are that goroutine's own, without those of the goroutines that it starts. */
    public static final class Entry implements AutoCloseable {
        private final SchedulingGroup group;
        private final Thread thread = Thread.currentThread();
        private final Account account;
        private final @Nullable Group previous;
        private final int depth;
        private final long cpuAtStart;
        private final long waitAtStart;

        // The write of closed publishes the other two.
        private long cpuAtEnd;
        private long waitAtEnd;
        private volatile boolean closed;

        private Entry(SchedulingGroup group) {
            this.group = group;
            this.account = Membership.open(group.group);
            this.previous = account.group();
            this.depth = account.depth + 1;
            this.cpuAtStart = account.cpuNanos();
            this.waitAtStart = account.waitNanos();
        }

        public SchedulingGroup group() {
            return group;
        }

        /** Tells whether its thread is a goroutine. On any other thread nothing is measured, and both times are zero. */
        public boolean isMeasured() {
            return account.isMeasured;
        }

        /** Returns the CPU time that the goroutine has used since it entered, until the entry was closed. */
        public Duration cpuTime() {
            if (!closed && isMeasured()) Membership.flush(thread);
            long latest = account.cpuNanos();
            return Duration.ofNanos((closed ? cpuAtEnd : latest) - cpuAtStart);
        }

        /** Returns for how long the goroutine could have run in that time, and had no P. */
        public Duration runnableTime() {
            long latest = account.waitNanos();
            return Duration.ofNanos((closed ? waitAtEnd : latest) - waitAtStart);
        }

        /**
         * Puts the thread back in the group that it was in before.
         *
         * @throws IllegalStateException if it is closed already, or an entry that was made inside it is still open
         * @throws WrongThreadException on any thread but the one that entered
         */
        @Override
        public void close() {
            if (!thread.equals(Thread.currentThread()))
                throw new WrongThreadException("Only the thread that entered group " + group + " may close that entry");
            if (closed) throw new IllegalStateException("This entry of group " + group + " is closed already");
            if (depth != account.depth) {
                throw new IllegalStateException("This entry of group " + group
                        + " has a later one that is still open, and must be closed first");
            }
            Membership.settle(account);
            cpuAtEnd = account.cpuNanos();
            waitAtEnd = account.waitNanos();
            closed = true;
            Membership.leave(account, previous);
        }

        @Override
        public String toString() {
            String times = isMeasured() ? "cpu " + cpuTime() + ", runnable " + runnableTime() : "not measured";
            return group + " (" + times + ")";
        }
    }
}
