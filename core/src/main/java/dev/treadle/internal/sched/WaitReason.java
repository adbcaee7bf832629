package dev.treadle.internal.sched;

/**
 * Why a goroutine waits in one of our calls, in Go's words. Dumps, traces and profiles show the label of whichever is passed
 * to {@code Parking.park}. A new wait for a lock also belongs in {@code LockWaits} and {@code GoroutineSnapshot}. One that
 * something outside the program can end must be treated wherever {@link #IO} is, or it would pass for a deadlock.
 */
public enum WaitReason {
    NONE(""),
    CHANNEL_RECEIVE("chan receive"),
    CHANNEL_SEND("chan send"),
    SELECT("select"),
    SELECT_NO_CASES("select (no cases)"),
    SLEEP("sleep"),
    IO("IO wait"),
    JOIN("Goroutine.join"),
    MUTEX("sync.Mutex.Lock"),
    WAIT_GROUP("sync.WaitGroup.Wait"),
    RW_MUTEX_READ("sync.RWMutex.RLock"),
    RW_MUTEX_WRITE("sync.RWMutex.Lock"),
    COND("sync.Cond.Wait"),
    SEMAPHORE("semacquire");

    private static final WaitReason[] ALL = values();

    private final String label;

    WaitReason(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    /** A goroutine stores this, since storing a reference costs a collector's barrier on each wait. */
    @SuppressWarnings("EnumOrdinal")
    byte code() {
        return (byte) ordinal();
    }

    static WaitReason of(byte code) {
        return ALL[code];
    }
}
