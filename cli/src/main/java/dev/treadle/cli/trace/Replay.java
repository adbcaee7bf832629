package dev.treadle.cli.trace;

import dev.treadle.cli.trace.Step.Listener;
import dev.treadle.internal.trace.EventKind;
import dev.treadle.internal.trace.EventTexts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One pass over a recording: checks each event, applies it, and tells the listeners of those in the window. It reads on
 * after the window, for names, the lines of waits and the ends of regions.
 */
final class Replay {
    static final String LOST = "lost events";
    static final String MEMORY = "short work held for memory";

    final World world = new World();
    final Checker checker = new Checker(world);
    final Recording recording = new Recording(world, this::accept);

    /** These count the window only. */
    long events;

    long lostEvents;

    final Waits waits;

    private final Window window;
    private final List<Listener> listeners;
    private final Regions regions;
    private final Clipper clipper = new Clipper(world, this::tell);
    private final Transitions transitions = new Transitions(world, this::follow);
    /** Since when each scheduler has stopped short work. */
    private final Map<Integer, Long> stoppedSince = new HashMap<>();

    private long now;
    private long lostUntil = -1;
    private boolean lostInWindow;
    private long unplacedPauses;

    Replay(Window window, Listener... listeners) {
        this.window = window;
        this.listeners = List.of(listeners);
        this.waits = new Waits(window);
        this.regions = new Regions(world, window, region -> this.listeners.forEach(each -> each.region(region)));
    }

    Replay run(Path file) throws IOException {
        recording.read(file);
        if (!clipper.hasOpened()) {
            if (from() > 0)
                throw new UnreadableTraceException("it ends after " + Units.time(now) + ", before the window begins");
            clipper.open(0);
        }
        if (!clipper.hasClosed()) closeWindow(now);
        endStops();
        regions.finish(now);
        for (Goroutine goroutine : world.goroutines.values()) waits.count(goroutine, now);
        return this;
    }

    /** Returns the Ps that were there by the window's end. */
    List<Processor> processors() {
        return world.processors.subList(0, clipper.processors);
    }

    long from() {
        return window.from();
    }

    long to() {
        return Math.min(now, window.to());
    }

    List<String> warnings() {
        var all = new ArrayList<>(recording.warnings);
        if (lostEvents > 0 || lostInWindow) {
            all.add("Events were lost, since the recorder could not keep up: " + Units.count(lostEvents)
                    + ". The time around them is left out.");
        }
        if (unplacedPauses > 0) {
            all.add("Collector pauses that came too close together to be placed: " + Units.count(unplacedPauses) + ".");
        }
        return all;
    }

    /** The checker also sees what comes before the window. */
    List<String> verdict() {
        if (checker.violationCount == 0) return List.of("The scheduler's rules held.");
        var lines = new ArrayList<>(checker.violations);
        lines.add("Breaches of the scheduler's rules: " + Units.count(checker.violationCount) + ".");
        return lines;
    }

    private void accept(Event event) {
        // A thread may be descheduled between reading the clock and adding its event, which then comes a chunk late.
        now = Math.max(event.time(), now);
        if (!clipper.hasOpened() && now >= window.from()) {
            clipper.open(window.from());
            regions.windowOpens(window.from());
        }
        if (!clipper.hasClosed() && now > window.to()) closeWindow(window.to());
        if (clipper.isOpen()) events++;
        switch (event.kind()) {
            case PAUSE -> pause(event);
            case LOST -> lose(event);
            case SHORT_WORK -> shortWork(event);
            case WAIT_LINE -> {
                Goroutine goroutine = world.goroutines.get(event.subject());
                if (goroutine != null) waits.locate(goroutine, event);
            }
            default -> apply(event);
        }
    }

    private void closeWindow(long time) {
        checker.finish(time);
        regions.windowCloses(time);
        clipper.close(time);
    }

    private void apply(Event event) {
        EventKind kind = event.kind();
        boolean describes = kind == EventKind.RESIZE || kind == EventKind.NAME || kind == EventKind.ALIVE;
        if (event.time() > lostUntil || describes) {
            if (!clipper.hasClosed()) checker.check(event, now);
            transitions.apply(event, now);
        } else {
            if (clipper.isOpen()) lostEvents++;
            transitions.applyAmidLoss(event);
        }
    }

    private void pause(Event event) {
        if (clipper.isOpen()) unplacedPauses += event.other();
        gap(event, event.text().equals(EventTexts.STALL) ? event.text() : "GC: " + event.text());
    }

    private void shortWork(Event event) {
        Long since = stoppedSince.remove(event.scheduler());
        if (since != null) gap(since, now, MEMORY);
        if (event.text().equals(EventTexts.HELD_FOR_MEMORY) && now > lostUntil)
            stoppedSince.put(event.scheduler(), now);
    }

    private void endStops() {
        stoppedSince.values().forEach(since -> gap(since, now, MEMORY));
        stoppedSince.clear();
    }

    /** Any state may have changed unseen, so each is learned anew once the loss is over. */
    private void lose(Event event) {
        if (clipper.isOpen()) lostEvents += event.other();
        lostUntil = Math.max(lostUntil, event.time() + event.subject());
        endStops();
        checker.forget();
        transitions.forgetAll(now);
        transitions.knownSince = lostUntil;
        regions.lose(lostUntil);
        lostInWindow |= lostUntil >= from() && !clipper.hasClosed();
        gap(event, LOST);
    }

    private void gap(Event event, String cause) {
        gap(event.time(), event.time() + event.subject(), cause);
    }

    private void gap(long from, long to, String cause) {
        long start = Math.max(from, window.from());
        long end = Math.min(to, window.to());
        if (start > end) return;
        for (Listener listener : listeners) listener.gap(start, end, cause);
    }

    private void follow(Step step) {
        waits.step(step);
        regions.step(step);
        clipper.step(step);
    }

    private void tell(Step step) {
        for (Listener listener : listeners) listener.step(step);
    }
}
