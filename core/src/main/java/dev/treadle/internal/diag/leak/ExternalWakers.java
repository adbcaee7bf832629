package dev.treadle.internal.diag.leak;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.treadle.internal.jdk.JdkRoots;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.os.ServiceThread;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Whatever outside the schedulers could still wake a goroutine. Anything that is not known to be harmless could. */
final class ExternalWakers {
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

    private static final Path TASKS = Path.of("/proc/self/task");

    private ExternalWakers() {}

    /** The JVM's main thread only waits for goroutine 1. */
    static boolean exist(Thread mainThread) {
        Thread[] threads = Locks.platformThreads();
        for (Thread thread : threads) {
            if (!thread.equals(mainThread) && !isHarmless(thread)) return true;
        }
        return JdkRoots.hasShutdownHook()
                || JdkRoots.hasSignalHandler()
                || hasNativeThread(threads)
                || ProcessHandle.current().children().findAny().isPresent();
    }

    private static boolean isHarmless(Thread thread) {
        if (ServiceThread.isOurs(thread)) return true;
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

    /** A thread that native code started may call back, and the JVM does not know of it until then. */
    private static boolean hasNativeThread(Thread[] known) {
        if (!Files.isDirectory(TASKS)) return false;
        try (Stream<Path> listing = Files.list(TASKS)) {
            List<Path> tasks = listing.toList();
            long unexplained = -1; // The launcher's first thread only waits for the JVM to end.
            for (Path task : tasks) {
                String name = Files.readString(task.resolve("comm"), ISO_8859_1).strip();
                if (!HIDDEN.matcher(name).matches()) unexplained++;
            }
            return unexplained
                    > Arrays.stream(known)
                            .filter(one -> !HIDDEN.matcher(one.getName()).matches())
                            .count();
        } catch (IOException changing) {
            return true;
        }
    }
}
