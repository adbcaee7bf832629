package dev.treadle.cli.trace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.cli.trace.Step.Action;
import dev.treadle.cli.trace.Step.Change;
import dev.treadle.internal.sched.Inspector.Delay;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import tools.jackson.core.JsonGenerator;

/**
 * Collects a replay's steps, and writes them into the viewer's page. They go in as compressed JSON in Base64, so no name
 * is ever part of the page's markup. {@code model.js} describes the columns.
 */
final class Page implements Step.Listener {
    /** About 500 MB of heap in the browser. */
    static final int MOST_STEPS = 5_000_000;

    /** The index of the scheduling groups' queue, which comes after the global queue and the policy's queues. */
    private static final int GROUP_QUEUE = 1 + Delay.values().length;

    private static final int FIRST_LOCAL_QUEUE = GROUP_QUEUE + 1;

    private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{(\\S+)}}");
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

    private final int mostSteps;
    private final List<Step> steps = new ArrayList<>();
    private final List<Gap> gaps = new ArrayList<>();
    private final Map<Long, Goroutine> goroutines = new LinkedHashMap<>();
    private final Map<String, Integer> texts = new LinkedHashMap<>();

    private record Gap(long start, long end, String cause) {}

    /** Ends a replay that has outgrown a page. */
    static final class TooLargeException extends RuntimeException {
        private static final long serialVersionUID = 1;

        final long time;

        TooLargeException(long time) {
            this.time = time;
        }
    }

    Page(int mostSteps) {
        this.mostSteps = mostSteps;
    }

    @Override
    public void step(Step step) {
        if (steps.size() >= mostSteps && step.action() != Action.FORGET)
            throw new TooLargeException(steps.getLast().time());
        steps.add(step);
        Change change = step.change();
        if (change != null && change.goroutine().row < 0) {
            change.goroutine().row = goroutines.size();
            goroutines.put(change.goroutine().id, change.goroutine());
        }
    }

    @Override
    public void gap(long start, long end, String cause) {
        gaps.add(new Gap(start, end, cause));
    }

    void write(Replay replay, String title, OutputStream out) throws IOException {
        // A snapshot at the recording's end may give a state that has held since its start.
        steps.sort(Comparator.comparingLong(Step::time));
        String template = new String(resource("page.html"), UTF_8);
        Matcher placeholder = PLACEHOLDER.matcher(template);
        int done = 0;
        for (; placeholder.find(); done = placeholder.end()) {
            out.write(template.substring(done, placeholder.start()).getBytes(UTF_8));
            String name = placeholder.group(1);
            out.write(
                    name.equals("data")
                            ? data(replay, title)
                            : resource(name.startsWith("uPlot") ? UPLOT + name : name));
        }
        out.write(template.substring(done).getBytes(UTF_8));
    }

    private static byte[] resource(String name) throws IOException {
        try (InputStream in = Objects.requireNonNull(Page.class.getResourceAsStream(name), name)) {
            return in.readAllBytes();
        }
    }

    private byte[] data(Replay replay, String title) throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = Perfetto.generator(new QuickGzip(bytes))) {
            json.writeStartObject().writeStringProperty("title", title);
            json.writeNumberProperty("pid", replay.recording.pid).writeNumberProperty("events", replay.events);
            json.writeStringProperty("recorded", replay.recording.start.toString());
            json.writeNumberProperty("from", replay.from()).writeNumberProperty("to", replay.to());
            strings(json, "warnings", replay.warnings(), warning -> warning);
            strings(json, "violations", replay.checker.violations, violation -> violation);
            writeWorld(json, replay.world);
            writeSteps(json);
            strings(json, "texts", texts.keySet(), text -> text);
            json.writeEndObject();
        }
        return Base64.getEncoder().encode(bytes.toByteArray());
    }

    private void writeWorld(JsonGenerator json, World world) {
        strings(json, "actions", List.of(Action.values()), Action::name);
        strings(json, "states", world.states, State::name);
        strings(json, "delays", List.of(Delay.values()), Delay::label);
        strings(json, "threads", world.threads.values(), Actor::toString);
        strings(json, "schedulers", world.schedulers.values(), scheduler -> scheduler.name);
        numbers(json, "processorId", world.processors, processor -> processor.id);
        numbers(json, "processorScheduler", world.processors, processor -> processor.scheduler.index);
        numbers(json, "goroutineId", goroutines.values(), goroutine -> goroutine.id);
        numbers(json, "goroutineScheduler", goroutines.values(), goroutine -> goroutine.scheduler.index);
        numbers(json, "goroutineCreator", goroutines.values(), goroutine -> goroutine.creator);
        numbers(json, "goroutineName", goroutines.values(), goroutine -> text(goroutine.name));
        numbers(json, "goroutineGroup", goroutines.values(), goroutine -> text(goroutine.group()));
        numbers(json, "gapStart", gaps, Gap::start);
        numbers(json, "gapEnd", gaps, Gap::end);
        strings(json, "gapCause", gaps, Gap::cause);
    }

    @SuppressWarnings("EnumOrdinal") // The page gets the table of actions too.
    private void writeSteps(JsonGenerator json) {
        json.writeArrayPropertyStart("elapsed");
        long previous = 0;
        for (Step step : steps) {
            json.writeNumber(step.time() - previous);
            previous = step.time();
        }
        json.writeEndArray();
        numbers(json, "action", steps, step -> step.action().ordinal());
        numbers(json, "thread", steps, step -> step.thread().index);
        numbers(json, "processor", steps, step -> step.processor() == null ? -1 : step.processor().index);
        numbers(
                json,
                "goroutine",
                steps,
                step -> step.change() != null
                        ? step.change().goroutine().row
                        : isRegion(step) ? row(step.other()) : -1);
        numbers(
                json,
                "state",
                steps,
                step -> step.change() == null ? -1 : step.change().after().index());
        numbers(json, "queue", steps, step -> step.change() == null ? -1 : queue(step.change()));
        numbers(json, "other", steps, this::other);
    }

    private long other(Step step) {
        return switch (step.action()) {
            case REGION_BEGIN, REGION_END -> text(step.text());
            case WAKE, CREATE -> row(step.other());
            default -> step.other();
        };
    }

    private static boolean isRegion(Step step) {
        return step.action() == Action.REGION_BEGIN || step.action() == Action.REGION_END;
    }

    private int row(long id) {
        Goroutine goroutine = id <= 0 ? null : goroutines.get(id);
        return goroutine == null ? -1 : goroutine.row;
    }

    @SuppressWarnings("EnumOrdinal") // The page gets the table of delays too.
    private static int queue(Change change) {
        Queue queue = change.queue();
        if (queue == null) return -1;
        if (queue.isOfGroups()) return GROUP_QUEUE;
        Processor owner = queue.processor;
        if (owner == null) return queue.delay == null ? 0 : 1 + queue.delay.ordinal();
        return FIRST_LOCAL_QUEUE + 2 * owner.index + (queue.equals(owner.ring) ? 1 : 0);
    }

    private int text(String text) {
        return texts.computeIfAbsent(text, _ -> texts.size());
    }

    private static <T> void numbers(JsonGenerator json, String name, Collection<T> items, ToLongFunction<T> value) {
        json.writeArrayPropertyStart(name);
        for (T item : items) json.writeNumber(value.applyAsLong(item));
        json.writeEndArray();
    }

    private static <T> void strings(JsonGenerator json, String name, Collection<T> items, Function<T, String> value) {
        json.writeArrayPropertyStart(name);
        for (T item : items) json.writeString(value.apply(item));
        json.writeEndArray();
    }

    private static final class QuickGzip extends GZIPOutputStream {
        QuickGzip(OutputStream out) throws IOException {
            super(out, 1 << 16);
            def.setLevel(Deflater.BEST_SPEED);
        }
    }
}
