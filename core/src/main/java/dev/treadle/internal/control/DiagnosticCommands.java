package dev.treadle.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.internal.diag.Json;
import dev.treadle.internal.diag.dump.GoroutineDump;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.leak.Leaks;
import dev.treadle.internal.diag.metrics.GroupTable;
import dev.treadle.internal.diag.metrics.LatencySampler;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.diag.metrics.SchedTraceLines;
import dev.treadle.internal.diag.metrics.TopScreen;
import dev.treadle.internal.diag.profile.ContentionProfiler;
import dev.treadle.internal.diag.profile.CpuProfiler;
import dev.treadle.internal.diag.profile.Profiler;
import dev.treadle.internal.diag.profile.Profiles;
import dev.treadle.internal.diag.profile.WallProfiler;
import dev.treadle.internal.doctor.Verdict;
import dev.treadle.internal.jdk.JdkProperties;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import dev.treadle.internal.timer.Clock;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.time.Duration;

/** The program's side of the diagnostic commands. Each switches off what it switched on, however it ends. */
final class DiagnosticCommands {
    private final Request request;
    private final Writer out;
    private final boolean json;

    DiagnosticCommands(Request request) {
        this.request = request;
        this.out = new OutputStreamWriter(request.out(), UTF_8);
        this.json = request.flag("json");
    }

    /** One line for {@code treadle ps}: three numbers and the main class, whose arguments may hold secrets. */
    void describe() throws IOException {
        long goroutines = 0;
        long threads = 0;
        long maxProcs = 0;
        // Not through the metrics, which need the module java.management.
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            SchedulerSnapshot now = SchedulerSnapshot.of(scheduler);
            goroutines += now.goroutines();
            threads += now.threads();
            maxProcs += now.maxProcs();
        }
        send(goroutines + " " + threads + " " + maxProcs + " "
                + JdkProperties.command().split(" ", 2)[0]);
    }

    void schedTrace() throws IOException {
        long start = Clock.now();
        long left = request.number("count", Long.MAX_VALUE);
        do {
            SchedTraceLines lines = SchedTraceLines.read((Clock.now() - start) / 1_000_000, request.flag("detail"));
            send(json ? lines.json() + "\n" : lines.text());
        } while (--left > 0 && request.pause(time()));
    }

    void dump() throws IOException {
        GoroutineDump.write(GoroutineList.snapshots(), request.flag("group"), json, out);
        out.flush();
    }

    void leaks() throws IOException {
        Leaks leaks = Leaks.find(time().toSeconds(), collecting());
        send(leaks.text(), leaks.json());
    }

    void profile() throws IOException {
        String kind = request.text("kind", "");
        switch (kind) {
            case "cpu" -> record(CpuProfiler.start());
            case "wall" -> record(WallProfiler.start());
            case "goroutine" -> Profiles.goroutine(request.out());
            case "threadcreate" -> Profiles.threadCreate(request.out());
            case "goroutineleak" -> Profiles.goroutineLeak(request.out(), collecting());
            case "block" ->
                record(ContentionProfiler.block(request.number("rate", ContentionProfiler.DEFAULT_BLOCK_NANOS)));
            case "mutex" -> record(ContentionProfiler.mutex(request.number("rate", 1)));
            default -> throw new IllegalArgumentException("its version of Treadle has no profile " + kind);
        }
    }

    void metrics() throws IOException {
        LatencySampler.start();
        try {
            var _ = request.pause(time());
        } finally {
            LatencySampler.stop();
        }
        MetricsCollector metrics = MetricsCollector.read();
        GroupTable groups = GroupTable.read();
        Json json = metrics.json();
        groups.addTo(json);
        send(metrics.text() + groups.metrics(), json);
    }

    /** A form feed ends each screen of text. The first comes soon, so that the user sees something. */
    void top() throws IOException {
        LatencySampler.start();
        try {
            Duration next = request.flag("eager") ? Duration.ofMillis(Math.min(time().toMillis(), 200)) : time();
            for (long left = request.number("count", Long.MAX_VALUE);
                    left > 0 && request.pause(Duration.ZERO);
                    left--) {
                TopScreen screen = TopScreen.watch(next, request::pause);
                send(screen.text() + "\f", screen.json());
                next = time();
            }
        } finally {
            LatencySampler.stop();
        }
    }

    void doctor() throws IOException {
        Verdict verdict = Verdict.reach(time(), request.flag("collect"), request::pause);
        send(verdict.text(), verdict.json());
    }

    private void record(Profiler profile) throws IOException {
        try (profile) {
            var _ = request.pause(time());
        }
        profile.writeTo(request.out());
    }

    private Duration time() {
        return Duration.ofMillis(request.number("millis", 1000));
    }

    private Leaks.Collecting collecting() {
        return request.flag("free") ? Leaks.Collecting.FREEING : Leaks.Collecting.KEEPING;
    }

    private void send(String text, Json object) throws IOException {
        send(json ? object + "\n" : text);
    }

    private void send(String text) throws IOException {
        out.write(text);
        out.flush();
    }
}
