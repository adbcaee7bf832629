package dev.treadle.parity;

import dev.treadle.testing.Await;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicInteger;
import javax.management.JMException;
import javax.management.ObjectName;
import jdk.management.VirtualThreadSchedulerMXBean;

/** The JDK's own view of its scheduler, and its own ways to size it. */
final class Monitoring {
    private Monitoring() {}

    static VirtualThreadSchedulerMXBean bean() {
        return ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class);
    }

    /** Returns what {@code jcmd} prints for a command, given by its name in JMX. */
    static String jcmd(String operation) throws JMException {
        return (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), operation, null, null);
    }

    private static long count(String description, String field) {
        return Long.parseLong(description.replaceFirst("(?s).* " + field + " = (\\d+).*", "$1"));
    }

    @Same("-Djdk.virtualThreadScheduler.parallelism=1")
    static final class Gauges {
        private static final int THREADS = 20;
        private static volatile boolean stop;

        static void main() throws JMException {
            var bean = bean();
            var _ = jcmd("threadVthreadScheduler"); // Loads its classes while the CPUs are free.
            for (int i = 0; i < THREADS; i++) {
                Thread.startVirtualThread(() -> {
                    while (!stop) Thread.onSpinWait();
                });
            }
            Await.until(() -> {
                int mounted = bean.getMountedVirtualThreadCount();
                return mounted > 0 && mounted + bean.getQueuedVirtualThreadCount() == THREADS;
            });
            IO.println("has threads: " + (bean.getPoolSize() > 0));
            String busy;
            do {
                busy = jcmd("threadVthreadScheduler");
            } while (count(busy, "active") + count(busy, "tasks") + count(busy, "submissions") != THREADS);
            IO.println(busy.substring(busy.indexOf('[')).replaceAll("(?<!parallelism) = \\d+|, delayed = \\d+", ""));
            stop = true;
            Await.until(() -> bean.getMountedVirtualThreadCount() == 0 && bean.getQueuedVirtualThreadCount() == 0);
        }
    }

    @Same("-Djdk.virtualThreadScheduler.parallelism=3")
    static final class Resizing {
        static void main() throws InterruptedException {
            var bean = bean();
            IO.println(bean.getParallelism());
            for (int size : new int[] {1, 0, -1, 40_000, 5}) {
                try {
                    bean.setParallelism(size);
                } catch (IllegalArgumentException e) {
                    IO.println("refused " + size);
                }
                IO.println(bean.getParallelism());
            }
            var arrived = new AtomicInteger();
            Thread last = null;
            for (int i = 0; i < 5; i++) {
                last = Thread.startVirtualThread(() -> {
                    arrived.incrementAndGet();
                    while (arrived.get() < 5) Thread.onSpinWait();
                });
            }
            last.join();
        }
    }

    @Same({"-Djdk.virtualThreadScheduler.parallelism=7", "-Djdk.virtualThreadScheduler.maxPoolSize=3"})
    static final class PoolSizeCapsParallelism {
        static void main() {
            IO.println(bean().getParallelism());
        }
    }
}
