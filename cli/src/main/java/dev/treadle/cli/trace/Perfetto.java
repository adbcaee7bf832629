package dev.treadle.cli.trace;

import dev.treadle.cli.trace.Step.Action;
import dev.treadle.cli.trace.Step.Change;
import dev.treadle.internal.sched.Inspector.Delay;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** Writes a replay as Trace Event JSON while it goes. A scheduler is a process there, and each P or M a thread. */
final class Perfetto implements Step.Listener {
    private static final Track PAUSES = new Track(0, 1);
    private static final Track MEMORY = new Track(0, 2);
    private static final int FIRST_THREAD = 1_000_000;

    private final JsonGenerator json;
    private final Map<Goroutine, Track> mounted = new HashMap<>();
    private final Map<Goroutine, Long> flows = new HashMap<>();
    private final Set<Track> named = new HashSet<>();
    private long lastFlow;

    private record Track(int process, int thread) {}

    Perfetto(OutputStream out) {
        json = generator(out);
        json.writeStartObject().writeStringProperty("displayTimeUnit", "ns").writeArrayPropertyStart("traceEvents");
        name("process_name", PAUSES, "JVM");
        name("thread_name", PAUSES, "Pauses and lost events");
    }

    static JsonGenerator generator(OutputStream out) {
        return new JsonFactory().createGenerator(ObjectWriteContext.empty(), out);
    }

    @Override
    public void step(Step step) {
        Change change = step.change();
        if (change != null) {
            if (!change.after().is(change.before()) || isSuspension(change.left())) changeState(step, change);
            delay("e", change.left(), step, change.goroutine());
            delay("b", change.queue(), step, change.goroutine());
            if (step.action() == Action.WAKE || step.action() == Action.CREATE) beginFlow(step, change.goroutine());
        }
        switch (step.action()) {
            case STEAL, HAND_OFF, DETACH, SUSPEND, GRANT, PREEMPT -> instant(step);
            default -> {}
        }
    }

    @Override
    public void region(Region region) {
        regionEdge("b", region, region.start());
        if (!region.note().isEmpty())
            json.writeObjectPropertyStart("args")
                    .writeStringProperty("note", region.note())
                    .writeEndObject();
        json.writeEndObject();
        regionEdge("e", region, region.end());
        json.writeEndObject();
    }

    private void regionEdge(String phase, Region region, long time) {
        begin(phase, region.account().name, PAUSES, time)
                .writeStringProperty("cat", "region")
                .writeStringProperty("id", "G" + region.owner());
    }

    @Override
    public void gap(long start, long end, String cause) {
        Track track = cause.equals(Replay.MEMORY) ? MEMORY : PAUSES; // Slices on one track may not cross.
        if (track.equals(MEMORY) && named.add(track)) name("thread_name", track, "Memory");
        slice(cause, track, start, end).writeEndObject();
    }

    void finish(Replay replay) {
        for (Scheduler scheduler : replay.world.schedulers.values()) {
            name("process_name", new Track(scheduler.index + 1, 0), scheduler.name);
        }
        json.writeEndArray().writeArrayPropertyStart("warnings");
        replay.warnings().forEach(json::writeString);
        json.writeEndArray().writeEndObject().flush();
    }

    private void changeState(Step step, Change change) {
        Goroutine goroutine = change.goroutine();
        Track before = mounted.remove(goroutine);
        if (before != null) {
            long since = isSuspension(change.left()) ? change.queuedSince() : change.since();
            slice(goroutine.label(), before, since, step.time()).writeObjectPropertyStart("args");
            json.writeStringProperty("state", describe(change.before(), change.left()));
            json.writeStringProperty("then", describe(change.after(), change.queue()))
                    .writeEndObject()
                    .writeEndObject();
        }
        if (!change.after().hasMachine() && !isSuspension(change.queue())) return;
        Track track = track(step, goroutine.scheduler, change.after().is(State.RUNNING));
        mounted.put(goroutine, track);
        Long flow = flows.remove(goroutine);
        if (flow != null)
            flow("f", flow, track, step.time()).writeStringProperty("bp", "e").writeEndObject();
    }

    /** Begins or ends a wait in one of the policy's queues. A suspended goroutine has a slice on its M instead. */
    private void delay(String phase, @Nullable Queue queue, Step step, Goroutine goroutine) {
        if (queue == null || queue.delay == null || isSuspension(queue)) return;
        begin(phase, queue.name, new Track(goroutine.scheduler.index + 1, 0), step.time())
                .writeStringProperty("cat", "delay")
                .writeStringProperty("id", goroutine.toString())
                .writeEndObject();
    }

    private static boolean isSuspension(@Nullable Queue queue) {
        return queue != null && queue.delay == Delay.SUSPENDED;
    }

    private static String describe(State state, @Nullable Queue queue) {
        return isSuspension(queue) ? state + ", " + Delay.SUSPENDED.label() : state.toString();
    }

    /** A flow can only leave a slice, so there is none for a wake-up by a timer or a plain thread. */
    private void beginFlow(Step step, Goroutine goroutine) {
        Track from = mounted.get(step.thread().goroutine);
        if (from == null) return;
        flows.put(goroutine, ++lastFlow);
        flow("s", lastFlow, from, step.time()).writeEndObject();
    }

    private void instant(Step step) {
        Processor processor = step.processor();
        if (processor == null) return;
        String name = step.action().name().toLowerCase(Locale.ROOT).replace('_', '-');
        begin("i", name, track(step, processor.scheduler, true), step.time()).writeEndObject();
    }

    private Track track(Step step, Scheduler scheduler, boolean onProcessor) {
        Processor processor = onProcessor ? step.processor() : null;
        var track = new Track(
                scheduler.index + 1, processor == null ? FIRST_THREAD + step.thread().index : 2 + processor.index);
        if (named.add(track))
            name("thread_name", track, processor == null ? step.thread() + " without a P" : processor.toString());
        return track;
    }

    private void name(String what, Track track, String name) {
        begin("M", what, track, 0).writeObjectPropertyStart("args");
        json.writeStringProperty("name", name).writeEndObject().writeEndObject();
    }

    private JsonGenerator slice(String name, Track track, long start, long end) {
        return begin("X", name, track, start).writeNumberProperty("dur", micros(end - start));
    }

    private JsonGenerator flow(String phase, long id, Track track, long time) {
        return begin(phase, "wake", track, time)
                .writeStringProperty("cat", "wake")
                .writeNumberProperty("id", id);
    }

    private JsonGenerator begin(String phase, String name, Track track, long time) {
        json.writeStartObject().writeStringProperty("ph", phase).writeStringProperty("name", name);
        json.writeNumberProperty("pid", track.process()).writeNumberProperty("tid", track.thread());
        return json.writeNumberProperty("ts", micros(time));
    }

    private static BigDecimal micros(long nanos) {
        return BigDecimal.valueOf(nanos, 3);
    }
}
