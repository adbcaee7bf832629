package dev.treadle.internal.diag.dump;

import java.util.List;

/**
 * The threads that must act before a waiting thread can go on.
 *
 * @param subject what is waited for, in words
 * @param threads never empty. One may have ended
 * @param exact false if they were found by a likeness, and not by the JVM's own records
 */
public record Dependency(Kind kind, String subject, List<Thread> threads, boolean exact) {
    /** The kinds of edge. */
    public enum Kind {
        /** A monitor, a class loader's included, or a lock that has one owner. */
        LOCK("held by"),
        READERS("held for reading by"),
        /** A reader may not pass a writer that waits. */
        WRITER("behind the writer"),
        INITIALIZER("run by"),
        JOIN("of"),
        FUTURE("run by"),
        /** Any one worker will do. */
        EXECUTOR("owed by"),
        /** Any one consumer will do. */
        CONSUMER("emptied by"),
        /** A latch or a group has no owner, but is mostly for the goroutines that the waiter has started. */
        CHILDREN("such as");

        private final String link;

        Kind(String link) {
            this.link = link;
        }
    }

    /** Tells whether any one of the threads can end the wait. Otherwise it takes all of them. */
    public boolean needsAny() {
        return kind == Kind.EXECUTOR || kind == Kind.CONSUMER;
    }

    /** Returns a phrase such as "a lock, held by goroutine 7", which names one of the threads. */
    public String describe(Thread named) {
        int others = threads.size() - 1;
        return subject + (kind == Kind.JOIN ? " " : ", ") + kind.link + " " + WaitGraph.name(named)
                + (others == 0 ? "" : " and " + others + " more");
    }
}
