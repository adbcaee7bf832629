package dev.treadle.internal.trace;

/** The fixed texts of a recording. Like the events' names, they never change. */
public final class EventTexts {
    // Queues.
    public static final String RUNNEXT = "runnext";
    public static final String RING = "ring";
    public static final String GLOBAL = "global";
    public static final String GLOBAL_FRONT = "global front";
    /** The queue of long work, for jobs that have yielded. */
    public static final String SPENT = "spent";
    /** New goroutines that the policy does not start yet: behind long work, or because that has much of the heap. */
    public static final String HELD = "held";

    public static final String HELD_FOR_MEMORY = "held for memory";
    /** The queue of a scheduling group, while the Ps are split by weight. */
    public static final String GROUP = "group";
    /** In an M's hand, about to run. */
    public static final String NO_QUEUE = "none";

    // States. Any other is a queue, or a reason for waiting.
    public static final String RUNNING = "running";
    public static final String SYSCALL = "syscall";
    public static final String DETACHED = "detached";
    /** Runnable, and stopped on its M. */
    public static final String SUSPENDED = "suspended";

    // Reasons, beside Treadle's own and the classes of what threads park on.
    public static final String MONITOR = "synchronized";
    public static final String OBJECT_WAIT = "Object.wait";
    public static final String PARK = "LockSupport.park";

    /** The cause of a pause that the recorder slept through, as under SIGSTOP. Any other is a collector's name. */
    public static final String STALL = "process stalled";

    private EventTexts() {}
}
