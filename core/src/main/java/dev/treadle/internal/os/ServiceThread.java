package dev.treadle.internal.os;

/** A platform thread of Treadle's tools. It never wakes a goroutine of the program's, nor keeps the JVM alive. */
public final class ServiceThread {
    /** Keeps our threads out of the application's group, which it may count or interrupt. */
    public static final ThreadGroup GROUP = new ThreadGroup(rootGroup(), "treadle");

    private ServiceThread() {}

    private static ThreadGroup rootGroup() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) group = group.getParent();
        return group;
    }

    public static Thread start(String name, Runnable body) {
        var thread = new Thread(GROUP, body, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        thread.start();
        return thread;
    }

    /** Tells whether the thread is one of these, an M or a sysmon. */
    public static boolean isOurs(Thread thread) {
        return GROUP.equals(thread.getThreadGroup());
    }
}
