package dev.treadle.internal.os;

import static dev.treadle.internal.os.KernelFiles.lines;
import static dev.treadle.internal.os.KernelFiles.number;
import static dev.treadle.internal.os.KernelFiles.read;

import dev.treadle.internal.jdk.JdkThreads;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How Linux has served this process so far. Whatever the system does not tell is 0.
 *
 * @param cpuNanos of the whole process
 * @param machineNanos the CPU time of all processes, and what a hypervisor has taken
 * @param threads by the kernel's id, without the JVM's own threads and those of Treadle's tools
 * @param periods those of the cgroup's CPU quota in which it has run
 * @param throttledPeriods those in which it used the quota up, and was stopped
 */
public record ProcessLoad(
        long cpuNanos,
        long machineNanos,
        Map<String, ThreadTimes> threads,
        long periods,
        long throttledPeriods,
        long descriptors,
        long descriptorLimit) {

    private static final int MOST_THREADS = 2000;
    /** The unit of times in {@code /proc}, whatever the kernel's own tick. */
    private static final long TICK_NANOS = 10_000_000;

    /** The time that a thread has run, and the time that it was ready and got no CPU. */
    public record ThreadTimes(long ranNanos, long delayedNanos) {}

    /** Reads the files under {@code root}, which is "/" but in tests. */
    public static ProcessLoad of(Path root) {
        Path self = root.resolve("proc/self");
        long cpuNanos = cpuNanos(self);
        long machineNanos = machineNanos(root);
        long periods = 0;
        long throttled = 0;
        for (Path group : Cgroups.directories(root, "cpu")) {
            List<String> stat = lines(group.resolve("cpu.stat"));
            long stopped = number(KernelFiles.valueOf("nr_throttled", stat)).orElse(0);
            if (stopped <= throttled && periods > 0) continue; // The quota that bites may be an ancestor's.
            throttled = stopped;
            periods = number(KernelFiles.valueOf("nr_periods", stat)).orElse(0);
        }
        long limit = number(KernelFiles.valueOf("Max open files", lines(self.resolve("limits"))))
                .orElse(0);
        return new ProcessLoad(
                cpuNanos,
                machineNanos,
                threads(self.resolve("task")),
                periods,
                throttled,
                list(self.resolve("fd")).length,
                limit);
    }

    /** Returns the sums over the threads that are alive now. */
    public ThreadTimes since(ProcessLoad earlier) {
        long ran = 0;
        long delayed = 0;
        for (Map.Entry<String, ThreadTimes> thread : threads.entrySet()) {
            ThreadTimes before = earlier.threads.get(thread.getKey());
            if (before == null) continue;
            ran += thread.getValue().ranNanos - before.ranNanos;
            delayed += thread.getValue().delayedNanos - before.delayedNanos;
        }
        return new ThreadTimes(ran, delayed);
    }

    /** The first line is "cpu user nice system idle iowait irq softirq steal ...". */
    private static long machineNanos(Path root) {
        String[] fields = read(root.resolve("proc/stat")).split("\\s+", 10);
        long ticks = 0;
        for (int i = 1; i < fields.length - 1; i++)
            ticks += i == 4 || i == 5 ? 0 : number(fields[i]).orElse(0);
        return ticks * TICK_NANOS;
    }

    /** "pid (name) state ...", with the user's and the system's time as the 12th and 13th fields after the name. */
    private static long cpuNanos(Path self) {
        String stat = read(self.resolve("stat"));
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
        return fields.length < 13
                ? 0
                : (number(fields[11]).orElse(0) + number(fields[12]).orElse(0)) * TICK_NANOS;
    }

    private static Map<String, ThreadTimes> threads(Path tasks) {
        Map<String, ThreadTimes> threads = new HashMap<>();
        for (String id : list(tasks)) {
            if (threads.size() == MOST_THREADS) break;
            String name = read(tasks.resolve(id).resolve("comm"));
            if (JdkThreads.isHidden(name) || (name.startsWith("treadle-") && !name.startsWith("treadle-M"))) continue;
            String[] times = read(tasks.resolve(id).resolve("schedstat")).split(" ", -1);
            if (times.length < 2) continue;
            threads.put(
                    id,
                    new ThreadTimes(number(times[0]).orElse(0), number(times[1]).orElse(0)));
        }
        return threads;
    }

    private static String[] list(Path directory) {
        String[] names = directory.toFile().list();
        return names == null ? new String[0] : names;
    }
}
