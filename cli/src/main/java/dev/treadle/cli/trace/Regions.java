package dev.treadle.cli.trace;

import dev.treadle.cli.trace.Step.Action;
import dev.treadle.cli.trace.Step.Change;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Follows the whole recording, and gives each region that touches the window in full. A stay in a scheduling group may
 * last as long as the program, and is there to be summed, so only its part in the window counts.
 */
final class Regions {
    private final World world;
    private final Window window;
    private final Consumer<Region> regions;
    private final Map<Long, List<Open>> open = new LinkedHashMap<>();
    private long knownSince;

    /** Its account holds its owner's times at its start, negated. Adding those at its end gives its own. */
    private record Open(long owner, Actor thread, long start, Account account) {}

    Regions(World world, Window window, Consumer<Region> regions) {
        this.world = world;
        this.window = window;
        this.regions = regions;
    }

    void step(Step step) {
        Change change = step.change();
        if (change != null) account(change, step.time());
        else if (step.action() == Action.REGION_BEGIN)
            open.computeIfAbsent(step.other(), _ -> new ArrayList<>())
                    .add(begin(step.other(), step.thread(), step.time(), step.text()));
        else if (step.action() == Action.REGION_END) end(step);
    }

    void windowOpens(long time) {
        for (List<Open> ofOwner : open.values()) {
            ofOwner.replaceAll(each ->
                    isStay(each.account().name) ? begin(each.owner(), each.thread(), time, each.account().name) : each);
        }
    }

    void windowCloses(long time) {
        for (List<Open> ofOwner : open.values()) {
            for (Open each : ofOwner) if (isStay(each.account().name)) close(each, time, false, false);
            ofOwner.removeIf(each -> isStay(each.account().name));
        }
    }

    /** A region that is open may end unseen while events are lost, so it is dropped. */
    void lose(long until) {
        open.clear();
        knownSince = until;
        for (Goroutine goroutine : world.goroutines.values()) goroutine.times = null;
    }

    void finish(long time) {
        open.values().forEach(ofOwner -> ofOwner.forEach(each -> close(each, time, false, true)));
    }

    private void account(Change change, long time) {
        Goroutine goroutine = change.goroutine();
        if (goroutine.times == null) goroutine.times = new Times();
        goroutine.times.add(change, time);
        if (!change.after().is(State.ENDED)) return;
        List<Open> left = open.remove(goroutine.id);
        if (left != null) left.forEach(each -> close(each, time, false, true));
        goroutine.times = null;
    }

    private Open begin(long owner, Actor thread, long time, String name) {
        var account = new Account();
        account.name = name;
        addTimesOf(owner, time, account, -1);
        return new Open(owner, thread, time, account);
    }

    private void end(Step step) {
        List<Open> ofOwner = open.getOrDefault(step.other(), List.of());
        for (int i = ofOwner.size() - 1; i >= 0; i--) {
            if (!ofOwner.get(i).account().name.equals(step.text())) continue;
            close(ofOwner.remove(i), step.time(), false, false);
            if (ofOwner.isEmpty()) open.remove(step.other());
            return;
        }
        boolean ownerEnded = step.other() > 0 && world.hasEnded(step.other());
        if (isStay(step.text()) || ownerEnded) return;
        var account = new Account();
        account.name = step.text();
        close(new Open(step.other(), step.thread(), knownSince, account), step.time(), true, false);
    }

    private void close(Open region, long end, boolean headless, boolean unfinished) {
        long start = Math.min(region.start(), end);
        if (end < window.from() || start > window.to()) return;
        Account account = region.account();
        addTimesOf(region.owner(), end, account, 1);
        if (headless || unfinished) {
            account.partial = 1;
            account.longest = end - start;
        } else {
            account.sample(end - start);
        }
        boolean cut = start < window.from() || end > window.to();
        regions.accept(new Region(region.owner(), region.thread(), start, end, account, cut, headless, unfinished));
    }

    private void addTimesOf(long owner, long time, Account account, int sign) {
        Goroutine goroutine = world.goroutines.get(owner);
        if (goroutine == null || goroutine.times == null) return;
        account.times.add(goroutine.times, sign);
        if (goroutine.state.isLive()) account.times.add(goroutine.state.index(), sign * (time - goroutine.since));
        account.times.addQueued(goroutine.queue, sign * (time - goroutine.queuedSince));
    }

    static boolean isStay(String name) {
        return name.startsWith(Step.GROUP_REGION);
    }
}
