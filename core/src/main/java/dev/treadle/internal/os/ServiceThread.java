package dev.treadle.internal.os;
import dev.treadle.internal.boot.Bootstrap;

/** A platform thread of Treadle's tools. It never wakes a goroutine of the program's, nor keeps the JVM alive. */
public final class ServiceThread {
    private ServiceThread() {}

    public static Thread start(String name, Runnable body) {
        var thread = new Thread(Bootstrap.THREAD_GROUP, body, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        thread.start();
        return thread;
    }

    /** Tells whether the thread is one of these, an M or a sysmon. */
    public static boolean isOurs(Thread thread) {
        return Bootstrap.THREAD_GROUP.equals(thread.getThreadGroup());
    }
}
