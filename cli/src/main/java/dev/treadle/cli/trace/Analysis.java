package dev.treadle.cli.trace;

import dev.treadle.cli.trace.Step.Action;
import dev.treadle.cli.trace.Step.Change;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Sums up a replay. It keeps only what is live, so a recording may have any length. */
final class Analysis implements Step.Listener {
    /** Below 1 µs, below 10 µs, and so on to 1 s and more. */
    static final int BUCKETS = 8;

    final Account all = new Account();
    final Map<String, Account> groups = new TreeMap<>();
    final Map<String, Account> regions = new TreeMap<>();
    final Map<String, Account> schedulingGroups = new TreeMap<>();
    final Map<String, Account> gaps = new TreeMap<>();
    final Top<Account> busiest = new Top<>();
    final Top<Wait> worstWaits = new Top<>();
    final Top<Region> slowestRegions = new Top<>();
    final long[] latencies = new long[BUCKETS];
    long thefts;
    long holds;
    long suspensions;

    /** A goroutine that is suspended after a moment without its P counts as a suspension only. */
    long detaches;

    private final Map<Action, long[]> counts = new EnumMap<>(Action.class);
    private final Map<Long, Ledger> live = new HashMap<>();
    private final Set<Goroutine> justDetached = new HashSet<>();
    private final Map<Long, List<Region>> open = new HashMap<>();

    record Wait(Goroutine goroutine, long start, long nanos) {}

    /**
     * While a region is open, its times hold its owner's times at its start, negated. Adding those at its end gives its
     * own.
     */
    record Region(long owner, Actor thread, long start, Account account) {}

    private record Ledger(Goroutine goroutine, Account account) {}

    long count(Action action) {
        return counts.getOrDefault(action, new long[1])[0];
    }

    @Override
    public void step(Step step) {
        counts.computeIfAbsent(step.action(), _ -> new long[1])[0]++;
        Change change = step.change();
        if (step.action() == Action.DETACH) detaches++;
        if (change != null) account(step, change);
        else if (step.action() == Action.REGION_BEGIN) begin(step);
        else if (step.action() == Action.REGION_END) end(step);
    }

    @Override
    public void gap(long start, long end, String cause) {
        gaps.computeIfAbsent(cause, _ -> new Account()).sample(end - start);
        if (cause.equals(Replay.LOST)) open.clear();
    }

    /** Follows the replay. Regions that are still open count up to its end. */
    void finish(long time) {
        open.values().forEach(regionsOfOwner -> regionsOfOwner.forEach(region -> close(region, time)));
        live.values().forEach(this::settle);
    }

    private void account(Step step, Change change) {
        Goroutine goroutine = change.goroutine();
        Ledger ledger = live.computeIfAbsent(goroutine.id, _ -> new Ledger(goroutine, new Account()));
        if (step.action() == Action.STEAL && change.queue() == null) thefts++;
        countPolicy(step.action(), change);
        ledger.account().times.addQueued(change.left(), step.time() - change.queuedSince());
        if (change.after().is(change.before())) return;
        long nanos = step.time() - change.since();
        if (change.before().isLive()) ledger.account().times.add(change.before().index(), nanos);
        if (change.before().is(State.RUNNABLE) && change.after().is(State.RUNNING)) {
            ledger.account().sample(nanos);
            latencies[bucket(nanos)]++;
            worstWaits.offer(nanos, () -> new Wait(goroutine, change.since(), nanos));
        }
        if (change.after().is(State.ENDED)) {
            for (Region region : open.getOrDefault(goroutine.id, List.of())) close(region, step.time());
            open.remove(goroutine.id);
            settle(ledger);
            live.remove(goroutine.id);
        }
    }

    private void countPolicy(Action action, Change change) {
        Queue queue = change.queue();
        if (action == Action.QUEUE && queue != null && queue.isHeld()) holds++;
        if (action == Action.SUSPEND) suspensions++;
        if (action == Action.DETACH) {
            justDetached.add(change.goroutine());
        } else if (change.before().is(State.DETACHED)
                && justDetached.remove(change.goroutine())
                && change.goroutine().isSuspended()) {
            suspensions++;
            detaches--;
        }
    }

    private static int bucket(long nanos) {
        int bucket = 0;
        for (long limit = 1_000; nanos >= limit && bucket < BUCKETS - 1; limit *= 10) bucket++;
        return bucket;
    }

    /** Called at a goroutine's end, when its name, and so its group, can no longer change. */
    private void settle(Ledger ledger) {
        Goroutine goroutine = ledger.goroutine();
        Account account = ledger.account();
        all.add(account);
        named(groups, goroutine.group()).add(account);
        busiest.offer(account.active(), () -> {
            account.name = goroutine.label();
            account.count = 1;
            return account;
        });
    }

    private void begin(Step step) {
        var account = new Account();
        account.name = step.text();
        addTimesOf(step.other(), step.time(), account, -1);
        open.computeIfAbsent(step.other(), _ -> new ArrayList<>())
                .add(new Region(step.other(), step.thread(), step.time(), account));
    }

    private void end(Step step) {
        List<Region> ofOwner = open.getOrDefault(step.other(), List.of());
        for (int i = ofOwner.size() - 1; i >= 0; i--) {
            if (!ofOwner.get(i).account().name.equals(step.text())) continue;
            close(ofOwner.remove(i), step.time());
            if (ofOwner.isEmpty()) open.remove(step.other());
            return;
        }
    }

    private void close(Region region, long time) {
        Account account = region.account();
        addTimesOf(region.owner(), time, account, 1);
        account.sample(time - region.start());
        if (account.name.startsWith(Step.GROUP_REGION)) {
            named(schedulingGroups, account.name.substring(Step.GROUP_REGION.length()))
                    .add(account);
            return;
        }
        named(regions, account.name).add(account);
        slowestRegions.offer(account.total, () -> region);
    }

    /** A thread that is no goroutine has no states. */
    private void addTimesOf(long owner, long time, Account account, int sign) {
        Ledger ledger = live.get(owner);
        if (ledger == null) return;
        Goroutine goroutine = ledger.goroutine();
        account.times.add(ledger.account().times, sign);
        if (goroutine.state.isLive()) account.times.add(goroutine.state.index(), sign * (time - goroutine.since));
        account.times.addQueued(goroutine.queue, sign * (time - goroutine.queuedSince));
    }

    private static Account named(Map<String, Account> accounts, String name) {
        Account account = accounts.computeIfAbsent(name, _ -> new Account());
        account.name = name;
        return account;
    }
}
