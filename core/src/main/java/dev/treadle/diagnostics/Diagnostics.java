package dev.treadle.diagnostics;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.treadle.internal.account.Group;
import dev.treadle.internal.config.JdkModules;
import dev.treadle.internal.control.ControlService;
import dev.treadle.internal.control.ControlSocket;
import dev.treadle.internal.control.Protocol;
import dev.treadle.internal.diag.dump.CreationSites;
import dev.treadle.internal.diag.dump.GoroutineDump;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import dev.treadle.internal.diag.leak.Leaks;
import dev.treadle.internal.diag.metrics.LatencySampler;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.diag.metrics.SchedTraceLines;
import dev.treadle.internal.diag.metrics.TopScreen;
import dev.treadle.internal.diag.profile.ContentionProfiler;
import dev.treadle.internal.diag.profile.CpuProfiler;
import dev.treadle.internal.diag.profile.Profiles;
import dev.treadle.internal.diag.profile.WallProfiler;
import dev.treadle.internal.doctor.Verdict;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.sched.Membership;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.Clock;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * What {@code treadle}'s commands do, from inside the program. Each method covers every scheduler of the JVM, works from
 * any thread, and lets goroutines run on, so its result is of about one moment.
 */
public final class Diagnostics {
    /** How to write a dump. */
    public enum DumpOption {
        /** Folds goroutines with equal stacks into one entry, commonest first. */
        GROUP,
        /** Writes one JSON object. */
        JSON
    }

    private Diagnostics() {}

    /**
     * Lets {@code treadle}'s commands reach this JVM, as the agent does by itself. Only this user can open the socket.
     *
     * @return the socket's path
     */
    public static Path openControlSocket() throws IOException {
        return ControlService.openSocket();
    }

    /** Closes the control socket, if it is open, and ends the commands in progress. */
    public static void closeControlSocket() {
        ControlService.closeSocket();
    }

    /** Returns this user's processes that have a control socket. */
    public static List<ProcessHandle> processes() throws IOException {
        return Protocol.processes(ControlSocket.directory());
    }

    /** Returns Go's {@code SCHED} line for each scheduler; if {@code detailed}, with a line for each P, M and goroutine. */
    public static Report schedTrace(boolean detailed) {
        long millis = Clock.now() / 1_000_000;
        SchedTraceLines lines = SchedTraceLines.read(millis, detailed);
        return new Rendered(lines.text(), lines.json().toString());
    }

    /** Returns every goroutine, by id. For very many, {@link #dump} needs far less memory. */
    public static List<GoroutineInfo> goroutines() {
        return GoroutineList.snapshots().map(GoroutineInfo::new).toList();
    }

    /** Returns one goroutine, without its lock's owner; or nothing if the thread is no live goroutine. */
    public static Optional<GoroutineInfo> goroutine(Thread thread) {
        return Optional.ofNullable(thread.isAlive() ? Routine.of(thread) : null)
                .map(routine -> GoroutineSnapshot.of(routine, null))
                .map(GoroutineInfo::new);
    }

    /** Writes every goroutine's stack in Go's format. */
    public static void dump(Appendable out, DumpOption... options) throws IOException {
        JavaBase.open();
        List<DumpOption> chosen = List.of(options);
        GoroutineDump.write(
                GoroutineList.snapshots(), chosen.contains(DumpOption.GROUP), chosen.contains(DumpOption.JSON), out);
    }

    /** Records the line that starts each goroutine from now on, which adds a few microseconds to each start. */
    public static Registration recordCreators() {
        CreationSites.start();
        return once(CreationSites::stop);
    }

    /**
     * Finds partial deadlocks, and suspects long waits, as plain {@code treadle leaks} does. It runs no collection, and
     * changes nothing in the program.
     *
     * @param suspectAfter the age from which a wait with no timeout is suspected
     */
    public static LeakReport suspectLeaks(Duration suspectAfter) {
        return new LeakReport(Leaks.find(suspectAfter.toSeconds(), Leaks.Collecting.NONE));
    }

    /**
     * As {@link #suspectLeaks}, and proves that goroutines can never wake, as {@code treadle leaks --gc} does. It runs a full collection, and on a small heap a few
     * more. The leaked goroutines stay as they are, but weak references to what only they hold are cleared. So
     * one that could have been woken through a weak reference no longer can.
     *
     * @param suspectAfter the age from which a wait with no timeout is suspected, where it is not proved
     */
    public static LeakReport leaks(Duration suspectAfter) {
        return new LeakReport(Leaks.find(suspectAfter.toSeconds(), Leaks.Collecting.KEEPING));
    }

    /**
     * As {@link #leaks}, but the collector frees the leaked goroutines, and whatever only they hold. ZGC and
     * Shenandoah prove nothing in any other way. Those goroutines never count as ended.
     */
    public static LeakReport freeLeaks(Duration suspectAfter) {
        return new LeakReport(Leaks.find(suspectAfter.toSeconds(), Leaks.Collecting.FREEING));
    }

    /** Writes every goroutine's stack as gzipped pprof. The stream stays open. */
    public static void writeGoroutineProfile(OutputStream out) throws IOException {
        Profiles.goroutine(out);
    }

    /**
     * Writes the stacks of the goroutines that {@link #leaks} proves, as gzipped pprof. The stream stays open.
     *
     * @throws IllegalStateException if this JVM's collector cannot prove a leak
     */
    public static void writeGoroutineLeakProfile(OutputStream out) throws IOException {
        Profiles.goroutineLeak(out, Leaks.Collecting.KEEPING);
    }

    /**
     * Writes the call that made each OS thread necessary, as gzipped pprof. Calls are seen as they happen while the
     * control socket is open; otherwise only those in progress are. The stream stays open.
     */
    public static void writeThreadCreateProfile(OutputStream out) throws IOException {
        Profiles.threadCreate(out);
    }

    /**
     * Starts to record, with JFR, where the JVM's threads use the CPU.
     *
     * @throws IllegalStateException if this runtime lacks the module {@code jdk.jfr}, or JFR has no room for its files
     */
    public static ProfileRecording startCpuProfile() {
        try {
            return new ProfileRecording(CpuProfiler.start());
        } catch (NoClassDefFoundError e) {
            throw new IllegalStateException(JdkModules.describe(e), e);
        }
    }

    /** Starts to record where goroutines spend their time: running, waiting for a P, or waiting for anything else. */
    public static ProfileRecording startWallProfile() {
        return new ProfileRecording(WallProfiler.start());
    }

    /**
     * Starts to record where goroutines wait for each other: each wait of at least {@code rate}, and shorter ones in
     * proportion. Sleeps and sockets do not count.
     *
     * @throws IllegalArgumentException unless the rate is positive
     */
    public static ProfileRecording startBlockProfile(Duration rate) {
        return new ProfileRecording(ContentionProfiler.block(Clock.nanos(rate)));
    }

    /**
     * Starts to record one in {@code fraction} of goroutines' waits for locks. A wait is charged to the unlocker, or for
     * a monitor to the waiter.
     *
     * @throws IllegalArgumentException unless the fraction is positive
     */
    public static ProfileRecording startMutexProfile(int fraction) {
        return new ProfileRecording(ContentionProfiler.mutex(fraction));
    }

    /** Reads the metrics. It visits no goroutine, so it is cheap however many there are. */
    public static Metrics metrics() {
        return new Metrics(MetricsCollector.read());
    }

    /** Returns the accounts of every scheduling group, in the order of their names. */
    public static List<GroupStats> groups() {
        Membership.flushAll();
        return Group.all().stream().map(GroupStats::new).toList();
    }

    /** Returns the accounts of one scheduling group, if there is one of that name. */
    public static Optional<GroupStats> group(String name) {
        Membership.flushAll();
        return Optional.ofNullable(Group.find(name)).map(GroupStats::new);
    }

    /** Samples the times in {@link Metrics}, which adds some nanoseconds to each switch of goroutines. */
    public static Registration sampleTimes() {
        LatencySampler.start();
        return once(LatencySampler::stop);
    }

    /** Registers a {@link SchedulerMXBean} with the platform's server, and {@linkplain #sampleTimes samples times}. */
    @CanIgnoreReturnValue
    public static Registration registerMXBean() {
        SchedulerBean.register();
        return once(SchedulerBean::unregister);
    }

    /** Watches for a while, and returns one screen of {@code treadle top}. An interrupt cuts it short, and stays set. */
    public static Report top(Duration time) {
        try (Registration _ = sampleTimes()) {
            TopScreen overview = TopScreen.watch(time, Diagnostics::pause);
            return new Rendered(overview.text(), overview.json().toString());
        }
    }

    /**
     * Watches for a while, and says what is wrong. It runs no collection, so it misses what only {@link #leaks} proves.
     *
     * @throws IllegalArgumentException unless the time is from a second to an hour
     * @throws java.util.concurrent.CancellationException if the caller is interrupted
     */
    public static Diagnosis doctor(Duration time) {
        JavaBase.open();
        return new Diagnosis(Verdict.reach(time, false, Diagnostics::pause));
    }

    /** As {@link #doctor}, and then looks for {@link #leaks}. */
    public static Diagnosis doctorWithLeaks(Duration time) {
        JavaBase.open();
        return new Diagnosis(Verdict.reach(time, true, Diagnostics::pause));
    }

    private record Rendered(String text, String toJson) implements Report {
        @Override
        public String toString() {
            return text;
        }
    }

    private static boolean pause(Duration time) {
        long deadline = Clock.after(Clock.nanos(time));
        while (Parking.park(time, WaitReason.SLEEP, deadline)) {
            // A park may end early.
        }
        return !Thread.currentThread().isInterrupted();
    }

    private static Registration once(Runnable end) {
        var closed = new AtomicBoolean();
        return () -> {
            if (!closed.getAndSet(true)) end.run();
        };
    }
}
