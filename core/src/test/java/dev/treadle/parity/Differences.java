package dev.treadle.parity;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.treadle.internal.jdk.JdkPatches;
import dev.treadle.internal.jdk.ThreadControl;
import dev.treadle.internal.sysmon.Suspender;
import dev.treadle.testing.Await;
import java.lang.management.ManagementFactory;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/** What still differs from the stock JDK. */
final class Differences {
    /** Set on the stock JDK alone, where the event that a program waits for can never come. */
    static final String PATIENCE = "parity.patienceMillis";

    private static final String ONE_CARRIER = "-Djdk.virtualThreadScheduler.parallelism=1";

    private Differences() {}

    static boolean happens(CountDownLatch event) throws InterruptedException {
        return event.await(Long.getLong(PATIENCE, Long.MAX_VALUE), MILLISECONDS);
    }

    @Differs(stock = "\\[0, 1, 2]", agent = "\\[2, 0, 1]", flags = ONE_CARRIER)
    static final class Order {
        static void main() {
            String order = "";
            // The first rounds load classes, which takes long enough for a preemption to come between the starts.
            for (int round = 0; round < 100 && !order.startsWith("[2"); round++) {
                var ran = new ConcurrentLinkedQueue<Integer>();
                Thread.startVirtualThread(() -> {
                    for (int i = 0; i < 3; i++) {
                        int number = i;
                        Thread.startVirtualThread(() -> ran.add(number));
                    }
                });
                Await.until(() -> ran.size() == 3);
                order = ran.toString();
            }
            IO.println(order);
        }
    }

    @Differs(stock = "false", agent = "true", flags = "-Djdk.virtualThreadScheduler.maxPoolSize=1")
    static final class BlockedCarrier {
        private static final CountDownLatch PINNED = new CountDownLatch(1);

        static void main() throws InterruptedException {
            Thread.startVirtualThread(Pins::new);
            PINNED.await();
            var another = new CountDownLatch(1);
            Thread.startVirtualThread(another::countDown);
            IO.println(happens(another));
        }

        private static final class Pins {
            static {
                PINNED.countDown();
                while (PINNED.getCount() == 0) LockSupport.park();
            }
        }
    }

    @Differs(stock = "false", agent = "true", flags = ONE_CARRIER)
    static final class Preempted {
        static void main() throws InterruptedException {
            startLoop().await();
            IO.println(happens(startLoop()));
        }
    }

    /** Returns what opens once the endless loop runs. */
    private static CountDownLatch startLoop() {
        var runs = new CountDownLatch(1);
        Thread.startVirtualThread(() -> {
            runs.countDown();
            while (true) {}
        });
        return runs;
    }

    @Differs(
            stock = "free",
            agent = "taken",
            flags = {ONE_CARRIER, "--add-opens=java.base/java.lang=ALL-UNNAMED"})
    static final class SuspendCapability extends ThreadControl {
        SuspendCapability() {
            super(Thread.currentThread().getThreadGroup(), "tool");
        }

        static void main() throws InterruptedException {
            for (int i = 0; i < 2; i++) startLoop();
            Await.until(() -> !JdkPatches.isInstalled() || Suspender.ifReady() != null);
            var tool = new SuspendCapability();
            tool.start();
            tool.join();
        }

        @Override
        public void run() {
            try {
                connect(null);
                IO.println("free");
            } catch (CapabilityTakenException e) {
                IO.println("taken");
            }
        }
    }

    @Differs(stock = "1", agent = "2", flags = "-XX:ActiveProcessorCount=1")
    static final class QuotaOfOne {
        static void main() {
            IO.println(Monitoring.bean().getParallelism());
        }
    }

    @Differs(stock = "2000 3000", agent = "1024 1024", flags = "-Djdk.virtualThreadScheduler.parallelism=2000")
    static final class MostParallelism {
        static void main() {
            var bean = Monitoring.bean();
            int first = bean.getParallelism();
            bean.setParallelism(3000);
            IO.println(first + " " + bean.getParallelism());
        }
    }

    @Differs(stock = ".*@ForkJoinPool-1-worker-\\d+ sysmon: false", agent = ".*@treadle-M\\d+ sysmon: true")
    static final class PlatformThreads {
        static void main() throws InterruptedException {
            Thread.startVirtualThread(() -> IO.print(Thread.currentThread())).join();
            IO.println(" sysmon: "
                    + Thread.getAllStackTraces().keySet().stream()
                            .anyMatch(thread -> thread.getName().equals("treadle-sysmon")));
        }
    }

    @Differs(stock = "java.util.concurrent.ForkJoinPool@\\w+\\[Running.*", agent = "Treadle\\[Running.*")
    static final class SchedulerName {
        static void main() throws JMException {
            IO.println(Monitoring.jcmd("threadVthreadScheduler"));
        }
    }

    @Differs(stock = "EPollPoller", agent = "TreadlePoller")
    static final class Pollers {
        static void main() throws JMException, InterruptedException {
            Thread.startVirtualThread(() -> {}).join();
            IO.println(Monitoring.jcmd("threadVthreadPollers")
                    .replaceFirst("(?s).*\\[0] sun\\.nio\\.ch\\.(\\w+).*", "$1"));
        }
    }

    @Differs(stock = "none", agent = "([1-9]|1[0-2])\\d bytes")
    static final class Footprint {
        static void main() throws JMException {
            Thread parked = Thread.startVirtualThread(LockSupport::park);
            Await.until(() -> parked.getState() == Thread.State.WAITING);
            var histogram = (String) ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "gcClassHistogram",
                            new Object[] {new String[0]},
                            new String[] {String[].class.getName()});
            Matcher row = Pattern.compile("(\\d+) +(\\d+) +dev\\.treadle\\.internal\\.sched\\.Routine\\s")
                    .matcher(histogram);
            IO.println(row.find() ? Long.parseLong(row.group(2)) / Long.parseLong(row.group(1)) + " bytes" : "none");
        }
    }

    @Differs(stock = "false", agent = "true")
    static final class PatchedJdk {
        static void main() {
            IO.println(Class.forName(Object.class.getModule(), "java.lang.TreadleHooks") != null);
        }
    }
}
