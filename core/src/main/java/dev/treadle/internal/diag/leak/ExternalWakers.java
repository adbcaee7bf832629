package dev.treadle.internal.diag.leak;

import dev.treadle.internal.jdk.JdkRoots;
import dev.treadle.internal.jdk.JdkThreads;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.os.NativeThreads;
import dev.treadle.internal.os.ServiceThread;

/** Whatever outside the schedulers could still wake a goroutine. Anything that is not known to be harmless could. */
final class ExternalWakers {
    private ExternalWakers() {}

    /** The JVM's main thread only waits for goroutine 1. */
    static boolean exist(Thread mainThread) {
        Thread[] threads = Locks.platformThreads();
        for (Thread thread : threads) {
            if (!thread.equals(mainThread) && !ServiceThread.isOurs(thread) && !JdkThreads.isIdle(thread)) return true;
        }
        return JdkRoots.hasShutdownHook()
                || JdkRoots.hasSignalHandler()
                || NativeThreads.existBeyond(threads)
                || ProcessHandle.current().children().findAny().isPresent();
    }
}
