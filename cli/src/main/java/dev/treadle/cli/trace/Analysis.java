package dev.treadle.cli.trace;

import dev.treadle.cli.trace.Step.Action;
import dev.treadle.cli.trace.Step.Change;
import dev.treadle.internal.sched.Inspector.Delay;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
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
    long cutRegions;
    long regionsOfThreads;

    /** A goroutine that is let go on for a moment, and is suspended again without having had a P, counts once. */
    long suspensions;

    /** Counts each stretch in that state, however it began and whatever follows. */
    long detaches;

    private final Map<Action, long[]> counts = new EnumMap<>(Action.class);
    private final Map<Long, Ledger> live = new HashMap<>();
    private final Set<Goroutine> suspended = new HashSet<>();
    private long preemptedYields;

    record Wait(Goroutine goroutine, long start, long nanos) {}

    private record Ledger(Goroutine goroutine, Account account) {}

    long count(Action action) {
        return counts.getOrDefault(action, new long[1])[0];
    }

    /** Counts each P that was taken from a goroutine that computed, whether that then yielded, stopped or ran on. */
    long preemptions() {
        return preemptedYields + count(Action.DETACH) + count(Action.SUSPEND);
    }

    @Override
    public void step(Step step) {
        counts.computeIfAbsent(step.action(), _ -> new long[1])[0]++;
        Change change = step.change();
        if (change != null) account(step, change);
    }

    @Override
    public void gap(long start, long end, String cause) {
        gaps.computeIfAbsent(cause, _ -> new Account()).sample(end - start);
    }

    /** Follows the replay. */
    void finish() {
        live.values().forEach(this::settle);
    }

    private void account(Step step, Change change) {
        Goroutine goroutine = change.goroutine();
        Ledger ledger = live.computeIfAbsent(goroutine.id, _ -> new Ledger(goroutine, new Account()));
        if (step.action() == Action.STEAL && change.queue() == null) thefts++;
        countPolicy(step.action(), change);
        ledger.account().times.add(change, step.time());
        if (change.after().is(change.before())) return;
        long nanos = step.time() - change.since();
        if (change.before().is(State.RUNNABLE) && change.after().is(State.RUNNING)) {
            ledger.account().sample(nanos);
            latencies[bucket(nanos)]++;
            worstWaits.offer(nanos, () -> new Wait(goroutine, change.since(), nanos));
        }
        if (change.after().is(State.ENDED)) {
            settle(ledger);
            live.remove(goroutine.id);
        }
    }

    private void countPolicy(Action action, Change change) {
        Queue queue = change.queue();
        if (action == Action.QUEUE && queue != null && queue.isHeld()) holds++;
        boolean hadLostProcessor = change.before().isAbsent() || change.before().is(State.RUNNABLE);
        if (action == Action.PREEMPT && !hadLostProcessor) preemptedYields++;
        if (change.after().is(State.DETACHED) && !change.before().is(State.DETACHED)) detaches++;
        if (queue != null && queue.delay == Delay.SUSPENDED) {
            if (suspended.add(change.goroutine())) suspensions++;
        } else if (!change.after().is(State.DETACHED)) {
            suspended.remove(change.goroutine());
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

    @Override
    public void region(Region region) {
        Account account = region.account();
        if (Regions.isStay(account.name)) {
            named(schedulingGroups, account.name.substring(Step.GROUP_REGION.length()))
                    .add(account);
            return;
        }
        named(regions, account.name).add(account);
        slowestRegions.offer(region.length(), () -> region);
        if (region.cut()) cutRegions++;
        if (region.owner() < 0) regionsOfThreads++;
    }

    private static Account named(Map<String, Account> accounts, String name) {
        Account account = accounts.computeIfAbsent(name, _ -> new Account());
        account.name = name;
        return account;
    }
}
