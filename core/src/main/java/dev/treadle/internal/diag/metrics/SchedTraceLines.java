package dev.treadle.internal.diag.metrics;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Json;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedDetail;
import dev.treadle.internal.sysmon.SchedTrace;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import java.util.ArrayList;
import java.util.List;

/** One round of {@code treadle schedtrace}: what {@code GODEBUG} would print for each scheduler. */
public final class SchedTraceLines {
    private final List<Round> rounds = new ArrayList<>();
    private final long millis;

    private record Round(String scheduler, SchedulerSnapshot state, List<String> lines) {}

    private SchedTraceLines(long millis) {
        this.millis = millis;
    }

    public static SchedTraceLines read(long millis, boolean detailed) {
        var all = new SchedTraceLines(millis);
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            SchedulerSnapshot state = SchedulerSnapshot.of(scheduler);
            List<String> lines =
                    detailed ? SchedDetail.lines(scheduler, millis) : List.of(SchedTrace.line(state, millis));
            all.rounds.add(new Round(scheduler.name(), state, lines));
        }
        return all;
    }

    public String text() {
        var text = new StringBuilder();
        for (Round round : rounds) {
            text.append(round.lines().getFirst());
            text.append(rounds.size() > 1 ? " scheduler=" + Text.inert(round.scheduler()) + "\n" : "\n");
            round.lines().stream().skip(1).forEach(line -> text.append(line).append('\n'));
        }
        return text.toString();
    }

    public Json json() {
        List<Json> schedulers = rounds.stream()
                .map(round -> json(round.state())
                        .put("name", round.scheduler())
                        .put(
                                "detail",
                                round.lines().stream()
                                        .skip(1)
                                        .map(SchedTraceLines::json)
                                        .toList()))
                .toList();
        return new Json().put("millis", millis).put("schedulers", schedulers);
    }

    private static Json json(SchedulerSnapshot state) {
        return new Json()
                .put("gomaxprocs", state.maxProcs())
                .put("idleprocs", state.idleProcs())
                .put("threads", state.threads())
                .put("spinningthreads", state.spinningThreads())
                .put("needspinning", state.needsSpinning())
                .put("idlethreads", state.idleThreads())
                .put("runqueue", state.globalQueue())
                .put("suspended", state.suspended())
                .put("longwork", state.queuedLongWork())
                .put("held", state.held())
                .put("heldformemory", state.heldForMemory())
                .put("runqueues", state.localQueues())
                .put(
                        "schedticks",
                        state.schedTicks().stream().map(Integer::toUnsignedLong).toList());
    }

    /** Takes a line such as {@code G1: status=4(chan receive) m=nil} apart. */
    private static Json json(String line) {
        String[] words = line.strip().split(":? (?=\\w+=)", -1);
        var json = new Json().put("name", words[0]);
        for (int i = 1; i < words.length; i++) {
            int equals = words[i].indexOf('=');
            json.put(words[i].substring(0, equals), words[i].substring(equals + 1));
        }
        return json;
    }
}
