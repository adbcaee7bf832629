package dev.treadle.compat;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.math.Quantiles;
import dev.treadle.internal.weave.WeaveCounts;
import dev.treadle.testing.ChildJvm;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/**
 * Compares the time of each {@link Workload}, woven and not. A machine's speed drifts by more than the difference, so
 * one JVM holds both forms and alternates them. The compiler's choices vary too, so several JVMs give a median.
 */
final class WeavingCost {
    private static final int FORKS = Integer.getInteger("forks", 7);

    private WeavingCost() {}

    static void main(String[] names) throws Exception {
        List<Workload> workloads = names.length == 0
                ? List.of(Workload.values())
                : Arrays.stream(names)
                        .map(name -> Workload.valueOf(name.toUpperCase(Locale.ROOT)))
                        .toList();
        System.out.printf("%-10s %6s %6s %6s%n", "workload", "ratio", "least", "most");
        double product = 1;
        for (Workload workload : workloads) product *= compare(workload);
        System.out.printf("geometric mean %.3f%n", Math.pow(product, 1.0 / workloads.size()));
    }

    private static double compare(Workload workload) throws Exception {
        ChildJvm jvm = ChildJvm.agent().flags("-Dtreadle.maxProcs=1", "-XX:+UseParallelGC", "-Xmn128m");
        var ratios = new ArrayList<Double>();
        for (int fork = 0; fork < FORKS; fork++) {
            ratios.add(Double.valueOf(jvm.run(Child.class, workload.name()).successfulOut()));
        }
        double median = Quantiles.median().compute(ratios);
        System.out.printf(
                "%-10s %6.3f %6.3f %6.3f%n", workload, median, Collections.min(ratios), Collections.max(ratios));
        return median;
    }

    /** Prints the median, over many rounds, of the woven form's time divided by the plain form's. */
    record Child(Callable<?> plain, Callable<?> woven) {
        private static final long PERIOD = MILLISECONDS.toNanos(300);
        private static final long QUIET_COMPILER_MILLIS = 5;

        static void main(String[] name) throws Exception {
            var child = new Child(new Copy(false).prepare(name[0]), new Copy(true).prepare(name[0]));
            if (WeaveCounts.skipped() == 0) throw new AssertionError("the plain form was woven");
            // A rival for the one P makes checks fire. The compiler treats one that never has as all but free.
            Thread.startVirtualThread(() -> {
                while (true) LockSupport.parkNanos(MILLISECONDS.toNanos(20));
            });
            var ratio = new FutureTask<>(() -> {
                child.warmUp();
                return child.ratio(3 * PERIOD);
            });
            Thread.startVirtualThread(ratio);
            System.out.print(ratio.get());
        }

        /** Runs until the compiler has had next to nothing to do for two periods. */
        private void warmUp() throws Exception {
            var compiler = ManagementFactory.getCompilationMXBean();
            for (int quietPeriods = 0; quietPeriods < 2; ) {
                long before = compiler.getTotalCompilationTime();
                var _ = ratio(PERIOD);
                boolean quiet = compiler.getTotalCompilationTime() - before <= QUIET_COMPILER_MILLIS;
                quietPeriods = quiet ? quietPeriods + 1 : 0;
            }
        }

        private double ratio(long period) throws Exception {
            var ratios = new ArrayList<Double>();
            long first = System.nanoTime();
            for (long start = first; start - first < period; start = System.nanoTime()) {
                var expected = plain.call();
                long between = System.nanoTime();
                if (!woven.call().equals(expected)) throw new AssertionError("weaving changed the result");
                ratios.add((double) (System.nanoTime() - between) / (between - start));
            }
            return Quantiles.median().compute(ratios);
        }
    }

    /** The class path once more. The agent leaves alone a loader that hides the class of the checks. */
    private static final class Copy extends URLClassLoader {
        private final boolean woven;

        Copy(boolean woven) throws MalformedURLException {
            super(new URL[0], getPlatformClassLoader());
            this.woven = woven;
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                addURL(new File(entry).toURI().toURL());
            }
        }

        Callable<?> prepare(String workload) throws ReflectiveOperationException {
            var prepare = loadClass(Workload.class.getName()).getDeclaredMethod("prepare", String.class);
            prepare.setAccessible(true);
            return (Callable<?>) prepare.invoke(null, workload);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!woven && name.startsWith("java.lang.Treadle")) throw new ClassNotFoundException(name);
            return super.loadClass(name, resolve);
        }
    }
}
