package dev.treadle.internal.diag.metrics;

import static java.util.Locale.ROOT;

import dev.treadle.internal.account.LatencyHistogram;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.Json;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.MachineView;
import dev.treadle.internal.sched.Inspector.ProcessorView;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** One screen of {@code treadle top}: what the schedulers did over a short time, and what they are doing at its end. */
public final class TopScreen {
    private static final int SAMPLES = 50;
    private static final int MOST_STACKS = 2000;
    private static final int BAR = 10;

    private final StringBuilder text = new StringBuilder();
    private final Json json = new Json();

    private record Slot(SchedulerCore scheduler, int processor) {}

    private record Place(
            String status,
            @Nullable String delay,
            String fullStatus,
            @Nullable StackTraceElement site) {
        Place(GoroutineSnapshot goroutine) {
            this(goroutine.status(), goroutine.delayLabel(), goroutine.fullStatus(), goroutine.site());
        }
    }

    private TopScreen() {}

    /**
     * Watches for a while. The caller has the {@link LatencySampler} on.
     *
     * @param pause waits, and returns false to have it finish early
     */
    public static TopScreen watch(Duration time, Predicate<Duration> pause) {
        long start = Clock.now();
        MetricsCollector before = MetricsCollector.read();
        GroupTable groupsBefore = GroupTable.read();
        Map<Slot, Integer> busy = new HashMap<>();
        int samples = 0;
        do {
            samples++;
            for (SchedulerCore scheduler : LiveSchedulers.list()) {
                for (ProcessorView processor : Inspector.processors(scheduler)) {
                    if (processor.machine() != null) busy.merge(new Slot(scheduler, processor.id()), 1, Integer::sum);
                }
            }
        } while (pause.test(time.dividedBy(SAMPLES)) && samples < SAMPLES);
        var screen = new TopScreen();
        screen.addTotals(before, MetricsCollector.read(), Math.max(Clock.now() - start, 1) / 1e9);
        List<Json> schedulers = new ArrayList<>();
        for (SchedulerCore scheduler : LiveSchedulers.list())
            schedulers.add(screen.addScheduler(scheduler, busy, samples));
        screen.json.put("schedulers", schedulers);
        GroupTable groups = GroupTable.read().since(groupsBefore);
        screen.text.append(groups.screen());
        groups.addTo(screen.json);
        screen.addPlaces();
        return screen;
    }

    public String text() {
        return text.toString();
    }

    public Json json() {
        return json;
    }

    private void addTotals(MetricsCollector before, MetricsCollector now, double seconds) {
        ToLongFunction<ToLongFunction<MetricsCollector>> rate =
                count -> Math.round((count.applyAsLong(now) - count.applyAsLong(before)) / seconds);
        long started = rate.applyAsLong(MetricsCollector::goroutinesCreated);
        long steals = rate.applyAsLong(MetricsCollector::steals);
        long handOffs = rate.applyAsLong(MetricsCollector::handOffs);
        long preemptions = rate.applyAsLong(MetricsCollector::preemptions);
        var latency = new MetricsCollector.Summary(LatencyHistogram.difference(now.latencies(), before.latencies()));
        text.append(String.format(
                ROOT,
                """
                Goroutines  %,d: %,d running, %,d runnable, %,d waiting, %,d in syscalls
                Held back   %,d suspended, %,d long work, %,d held behind long work, %,d held for memory
                Threads     %,d, of which %,d compute without a P
                Per second  %,d started, %,d steals, %,d hand-offs, %,d preemptions
                Latency     %s
                """,
                now.goroutines(),
                now.running(),
                now.runnable(),
                now.waiting(),
                now.blocked(),
                now.suspended(),
                now.queuedLongWork(),
                now.held() - now.heldForMemory(),
                now.heldForMemory(),
                now.threads(),
                now.detached(),
                started,
                steals,
                handOffs,
                preemptions,
                latency));
        json.put("metrics", now.json()).put("latency", latency.json());
        var perSecond = new Json().put("started", started).put("steals", steals);
        json.put("perSecond", perSecond.put("handOffs", handOffs).put("preemptions", preemptions));
    }

    private Json addScheduler(SchedulerCore scheduler, Map<Slot, Integer> busy, int samples) {
        SchedulerSnapshot state = SchedulerSnapshot.of(scheduler);
        String saving = state.savesMemory() ? ", saving memory" : "";
        text.append(String.format(
                ROOT, """

                Scheduler %s: global queue %,d, waiting for sockets %,d%s
                   P  BUSY             QUEUE  TIMERS     M  GOROUTINE
                """, Text.inert(scheduler.name()), state.globalQueue(), state.socketWaiters(), saving));
        List<Json> rows = new ArrayList<>();
        for (ProcessorView processor : Inspector.processors(scheduler)) {
            int percent = 100 * busy.getOrDefault(new Slot(scheduler, processor.id()), 0) / samples;
            MachineView machine = processor.machine();
            Routine routine = machine == null ? null : machine.routine();
            GoroutineSnapshot running = routine == null ? null : GoroutineSnapshot.of(routine, null);
            String doing = machine == null ? "idle" : "looking for work";
            if (routine != null) doing = routine.id() + " ending";
            if (running != null) doing = running.id() + " " + Frames.describe(running.site());
            text.append(String.format(
                    ROOT,
                    "%4d  %-10s %3d%% %6d %7d %5s  %s\n",
                    processor.id(),
                    "#".repeat((percent * BAR + 50) / 100),
                    percent,
                    processor.queued(),
                    processor.timers(),
                    machine == null ? "-" : String.valueOf(machine.number()),
                    doing));
            rows.add(new Json()
                    .put("id", processor.id())
                    .put("busyPercent", percent)
                    .put("queue", processor.queued())
                    .put("timers", processor.timers())
                    .put("machine", machine == null ? null : machine.number())
                    .put("goroutine", running == null ? null : running.id())
                    .put("at", running == null ? null : Frames.json(running.site())));
        }
        return new Json()
                .put("name", scheduler.name())
                .put("globalQueue", state.globalQueue())
                .put("savesMemory", state.savesMemory())
                .put("processors", rows);
    }

    private void addPlaces() {
        int stride = GoroutineList.strideFor(MOST_STACKS);
        Map<Place, Long> counts = new HashMap<>();
        GoroutineList.routines(routine -> GoroutineList.isSampled(routine.id(), stride)).stream()
                .map(routine -> GoroutineSnapshot.of(routine, null))
                .filter(Objects::nonNull)
                .forEach(one -> counts.merge(new Place(one), (long) stride, Long::sum));
        text.append("\n     COUNT  STATE OR WAIT REASON             WHERE");
        text.append(stride == 1 ? "\n" : " (from 1 goroutine in " + stride + ")\n");
        List<Json> rows = new ArrayList<>();
        counts.entrySet().stream()
                .sorted(Map.Entry.<Place, Long>comparingByValue(Comparator.reverseOrder())
                        .thenComparing(entry -> entry.getKey().toString()))
                .forEach(entry -> {
                    Place place = entry.getKey();
                    String where = place.site() == null ? "not started" : Frames.describe(place.site());
                    text.append(String.format(ROOT, "%,10d  %-31s  %s\n", entry.getValue(), place.fullStatus(), where));
                    var row = new Json().put("count", entry.getValue()).put("status", place.status());
                    rows.add(row.put("delay", place.delay()).put("at", Frames.json(place.site())));
                });
        json.put("sampledOneIn", stride).put("goroutines", rows);
    }
}
