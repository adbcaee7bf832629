package dev.treadle.internal.os;

import org.jspecify.annotations.Nullable;

/**
 * The kernel's way to wait for many descriptors: {@link Epoll} on Linux. To add another, such as kqueue, implement this and
 * name the class in the two static methods.
 *
 * <p>Ms and sysmon call it, so once each method has been called it must load no class and take no lock of the JDK's.
 * {@link EventBatch} must not allocate either, since an event that is dropped is not reported again.
 */
public interface KernelPoller {
    /** Tells whether this system has one, without linking it. */
    static boolean exists() {
        return "Linux".equals(System.getProperty("os.name"));
    }

    /** Returns null when the process is out of descriptors. Throws {@link LinkageError} if it cannot be linked. */
    static @Nullable KernelPoller open() {
        return Epoll.open();
    }

    /**
     * Asks for an event when the descriptor is ready, which it may be already. This replaces the last request for the same
     * direction, and leaves the other direction alone. Any thread may call it.
     *
     * @param edgeTriggered true for an event each time that it becomes ready, until it closes; false for one event
     * @return false if the kernel refuses
     */
    boolean arm(int descriptor, boolean forWriting, boolean edgeTriggered);

    /** Ends every {@link EventBatch#await}, now or later, until {@link EventBatch#takeInterrupt}. Any thread may call it. */
    void interrupt();

    EventBatch newBatch();

    /** Comes once, after every other call. */
    void close();

    /** A buffer of events, for one thread at a time. */
    interface EventBatch {
        /** Fills the buffer, and tells whether an event or an interrupt came. It may return early, and at 0 does not block. */
        boolean await(long nanos);

        /** Clears the interrupt and returns true, if the last {@link #await} saw one. */
        boolean takeInterrupt();

        /** Reports the descriptors in the buffer, and empties it. */
        void drain(ReadyListener listener);

        /** Comes once, after every other call. */
        void free();
    }

    /** Hears of ready descriptors. An error or a hang-up counts as ready. */
    interface ReadyListener {
        void ready(int descriptor, boolean forWriting);
    }
}
