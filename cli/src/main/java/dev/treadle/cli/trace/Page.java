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
import org.jspecify.annotations.Nullable;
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
    private final Analysis analysis = new Analysis();
    private final Moves moves = new Moves();
    private final List<Entry> steps = new ArrayList<>();
    private final List<Region> regions = new ArrayList<>();
    private final Map<String, Integer> causes = new LinkedHashMap<>();
    private final List<Gap> gaps = new ArrayList<>();
    private final Map<Long, Goroutine> goroutines = new LinkedHashMap<>();
    private final Map<String, Integer> texts = new LinkedHashMap<>();

    /** The steps of a move all get its time, and so come together. */
    private record Entry(Step step, long time, long move, boolean joins, Waits.@Nullable Wait blockedIn) {}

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
        analysis.step(step);
        Change change = step.change();
        Moves.Move move = moves.add(step);
        Waits.Wait wait = change != null && change.after().isBlocked() ? change.goroutine().wait : null;
        steps.add(new Entry(step, move.time(), move.number(), move.index() > 0, wait));
        if (change != null && change.goroutine().row < 0) {
            change.goroutine().row = goroutines.size();
            goroutines.put(change.goroutine().id, change.goroutine());
        }
    }

    @Override
    public void gap(long start, long end, String cause) {
        gaps.add(new Gap(start, end, cause));
    }

    @Override
    public void region(Region region) {
        regions.add(region);
    }

    void write(Replay replay, String title, OutputStream out) throws IOException {
        // A snapshot at the recording's end may give a state that has held since its start.
        steps.sort(Comparator.comparingLong(Entry::time).thenComparingLong(Entry::move));
        regions.sort(Comparator.comparingLong(Region::start).thenComparingLong(region -> -region.end()));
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
            writeCounts(json);
            writeWorld(json, replay.world, replay.processors());
            writeSteps(json);
            writeRegions(json);
            writeSites(json, replay.waits);
            strings(json, "causes", causes.keySet(), cause -> cause);
            strings(json, "texts", texts.keySet(), text -> text);
            json.writeEndObject();
        }
        return Base64.getEncoder().encode(bytes.toByteArray());
    }

    private void writeCounts(JsonGenerator json) {
        json.writeObjectPropertyStart("counts");
        json.writeNumberProperty("machines", analysis.count(Action.MACHINE_START));
        json.writeNumberProperty("steals", analysis.thefts);
        json.writeNumberProperty("preemptions", analysis.preemptions());
        json.writeNumberProperty("suspensions", analysis.suspensions);
        json.writeNumberProperty("handOffs", analysis.count(Action.HAND_OFF));
        json.writeNumberProperty("detaches", analysis.detaches).writeEndObject();
    }

    private void writeRegions(JsonGenerator json) {
        json.writeArrayPropertyStart("regions");
        for (Region region : regions) {
            json.writeStartObject().writeNumberProperty("name", text(region.account().name));
            json.writeNumberProperty("goroutine", row(region.owner()));
            json.writeNumberProperty("thread", region.thread().index);
            json.writeNumberProperty("start", region.start()).writeNumberProperty("end", region.end());
            if (region.cut()) json.writeBooleanProperty("cut", true);
            if (region.headless()) json.writeBooleanProperty("headless", true);
            if (region.unfinished()) json.writeBooleanProperty("unfinished", true);
            if (region.owner() < 0) json.writeBooleanProperty("platform", true);
            if (!region.note().isEmpty()) json.writeStringProperty("note", region.note());
            long[] times = region.account().times.byState();
            json.writeName("times").writeArray(times, 0, times.length).writeEndObject();
        }
        json.writeEndArray();
    }

    private void writeSites(JsonGenerator json, Waits waits) {
        json.writeArrayPropertyStart("sites");
        for (Waits.Site site : waits.sites) {
            json.writeStartObject().writeNumberProperty("line", text(site.line)).writeArrayPropertyStart("shares");
            waits.shares(site)
                    .forEach((line, share) -> json.writeStartArray()
                            .writeNumber(text(line))
                            .writeNumber(share)
                            .writeEndArray());
            json.writeEndArray().writeEndObject();
        }
        json.writeEndArray();
    }

    private void writeWorld(JsonGenerator json, World world, List<Processor> processors) {
        strings(json, "actions", List.of(Action.values()), Action::name);
        strings(json, "states", world.states, State::name);
        strings(json, "delays", List.of(Delay.values()), Delay::label);
        strings(json, "threads", world.threads.values(), Actor::toString);
        strings(json, "schedulers", world.schedulers.values(), scheduler -> scheduler.name);
        numbers(json, "processorId", processors, processor -> processor.id);
        numbers(json, "processorScheduler", processors, processor -> processor.scheduler.index);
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
        for (Entry entry : steps) {
            json.writeNumber(entry.time() - previous);
            previous = entry.time();
        }
        json.writeEndArray();
        column(json, "action", step -> step.action().ordinal());
        column(json, "thread", step -> step.thread().index);
        column(json, "processor", step -> step.processor() == null ? -1 : step.processor().index);
        column(
                json,
                "goroutine",
                step -> step.change() != null
                        ? step.change().goroutine().row
                        : isRegion(step) ? row(step.other()) : -1);
        column(
                json,
                "state",
                step -> step.change() == null ? -1 : step.change().after().index());
        column(json, "queue", step -> step.change() == null ? -1 : queue(step.change()));
        numbers(json, "other", steps, this::other);
        numbers(json, "joins", steps, entry -> entry.joins() ? 1 : 0);
        column(json, "why", step -> isRegion(step) ? cause("") : cause(step.text()));
    }

    private void column(JsonGenerator json, String name, ToLongFunction<Step> value) {
        numbers(json, name, steps, entry -> value.applyAsLong(entry.step()));
    }

    private int cause(String cause) {
        return causes.computeIfAbsent(cause, _ -> causes.size());
    }

    private long other(Entry entry) {
        Step step = entry.step();
        if (entry.blockedIn() != null) return entry.blockedIn().site;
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
