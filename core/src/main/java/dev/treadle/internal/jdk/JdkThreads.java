package dev.treadle.internal.jdk;

import java.util.Arrays;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.regex.Pattern;

/** Recognizes the threads that the JDK and HotSpot start for themselves, by their names. */
public final class JdkThreads {
    /** The JDK's threads that act only for others, and so are harmless whatever state they show. */
    private static final Pattern PASSIVE = Pattern.compile("Reference Handler|Signal Dispatcher|Notification Thread"
            + "|Attach Listener|VirtualThread-unblocker|MasterPoller|(Read|Write)-Poller.*|JFR .*");
    /** Those that are harmless while they wait. A reaper that has a process to wait for has its id in its name. */
    private static final Pattern HARMLESS_WAITING = Pattern.compile("Finalizer|Common-Cleaner|process reaper");
    /** Those that fire timers, and wait without a timeout only when they have none. */
    private static final Pattern TIMERS = Pattern.compile("VirtualThread-unparker|ForkJoinPool.*-delayScheduler");
    /** The JVM's threads that Java code cannot list, by the first 15 characters of their names. */
    private static final Pattern HIDDEN = Pattern.compile("VM .*|GC Thread.*|G1 .*|C[12] Compiler.*|Service Thread"
            + "|Monitor Deflati|Z[A-Z].*|RuntimeWorker.*|Shenandoah.*|Safepoint Clean|StringDedup.*|JFR Sampler.*"
            + "|JFR Recorder.*|AsyncLog.*|ArchiveWorker.*|Native Heap Tri");

    private JdkThreads() {}

    /** Tells whether it is a platform thread of the JDK's that will run none of the program's code unless asked to. */
    public static boolean isIdle(Thread thread) {
        Thread.State state = thread.getState();
        boolean waits = state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
        if (thread instanceof ForkJoinWorkerThread) {
            return waits
                    && Arrays.stream(Stacks.of(thread))
                            .anyMatch(at -> at.getMethodName().equals("awaitWork"));
        }
        if (!isJdks(thread)) return false;
        String name = thread.getName();
        return PASSIVE.matcher(name).matches()
                || (waits && HARMLESS_WAITING.matcher(name).matches())
                || (state == Thread.State.WAITING && TIMERS.matcher(name).matches());
    }

    /** A program may give its own threads any name. */
    private static boolean isJdks(Thread thread) {
        ThreadGroup group = thread.getThreadGroup();
        boolean ofJdkClass =
                thread.getClass() != Thread.class && thread.getClass().getClassLoader() == null;
        return ofJdkClass || (group != null && group.getParent() == null);
    }

    /** Tells whether this names a thread of HotSpot's own, such as a compiler's. */
    public static boolean isHidden(String name) {
        return HIDDEN.matcher(name).matches();
    }
}
