package dev.treadle.internal.account;

import dev.treadle.internal.config.Text;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A scheduling group's weight and accounts, for the whole JVM. Groups are never removed. */
public final class Group {
    public static final int MOST_GROUPS = 1000;
    public static final int LONGEST_NAME = 200;
    public static final int DEFAULT_WEIGHT = 100;
    public static final int MOST_WEIGHT = 10_000;

    private static final Map<String, Group> BY_NAME = new ConcurrentHashMap<>();

    static {
        new LatencyHistogram().add(0); // Links its calls, for which an M must load no class and need no memory.
    }

    final AtomicLong cpuNanos = new AtomicLong();
    final AtomicLong waitNanos = new AtomicLong();
    final AtomicLong goroutines = new AtomicLong();
    final LatencyHistogram waits = new LatencyHistogram();

    private final String name;
    private final int index;
    private final AtomicInteger overloadedSchedulers = new AtomicInteger();
    private volatile int weight = DEFAULT_WEIGHT;

    private Group(String name, int index) {
        this.name = name;
        this.index = index;
    }

    public static @Nullable Group find(String name) {
        return BY_NAME.get(name);
    }

    public static synchronized Group named(String name) {
        Group known = BY_NAME.get(name);
        if (known != null) return known;
        if (name.isBlank()) throw new IllegalArgumentException("A group's name must not be blank");
        if (name.length() > LONGEST_NAME) {
            throw new IllegalArgumentException(
                    "A group's name may have " + LONGEST_NAME + " characters, but this one has " + name.length());
        }
        if (BY_NAME.size() == MOST_GROUPS) {
            throw new IllegalStateException("There are " + MOST_GROUPS + " scheduling groups already, so "
                    + Text.inert(name) + " cannot be made. Name groups by kind of work, and not by request.");
        }
        var fresh = new Group(name, BY_NAME.size());
        BY_NAME.put(name, fresh);
        return fresh;
    }

    /** Returns them in the order of their names. */
    public static List<Group> all() {
        return List.copyOf(new TreeMap<>(BY_NAME).values());
    }

    public String name() {
        return name;
    }

    /** Returns a number of its own, below {@link #MOST_GROUPS}. */
    public int index() {
        return index;
    }

    public int weight() {
        return weight;
    }

    public void setWeight(int wanted) {
        if (wanted < 1 || wanted > MOST_WEIGHT)
            throw new IllegalArgumentException("A weight must be from 1 to " + MOST_WEIGHT + ", but is " + wanted);
        weight = wanted;
    }

    public boolean isOverloaded() {
        return overloadedSchedulers.get() > 0;
    }

    /** Each scheduler reports its own changes. */
    public void noteOverload(boolean begins) {
        overloadedSchedulers.addAndGet(begins ? 1 : -1);
    }

    /** Leaves out the turns in progress, unless their {@link CpuMeter}s have been flushed. */
    public long cpuNanos() {
        return cpuNanos.get();
    }

    public long waitNanos() {
        return waitNanos.get();
    }

    public long goroutines() {
        return goroutines.get();
    }

    public long[] waits() {
        return waits.read();
    }
}
