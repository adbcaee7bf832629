package dev.treadle.junit;

import dev.treadle.internal.kit.StandIns;
import dev.treadle.internal.kit.Unblocker;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.Stepper;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A bubble's live goroutines, and which of them can run. Only the carrier's thread uses it. */
final class Members {
    private static final Comparator<Member> BY_NUMBER = Comparator.comparingInt(member -> member.number);

    private final Stepper stepper;
    private final Chooser chooser;

    /** The test's thread reads it too, when the carrier is stuck. */
    private final Map<Routine, Member> live = new ConcurrentHashMap<>();

    /** By number, so that a choice does not depend on the order in which wake-ups arrived. */
    private final List<Member> runnable = new ArrayList<>();

    /**
     * Those that wait to enter a monitor, or in {@link Object#wait}. One that a timeout has woken stays until it runs,
     * since a monitor's exit can still choose it.
     */
    private final Set<Member> atMonitors = new LinkedHashSet<>();

    private int created;

    Members(Stepper stepper, Chooser chooser) {
        this.stepper = stepper;
        this.chooser = chooser;
    }

    /** Tells whether a thread is, or was, one of the bubble's. */
    boolean includes(@Nullable Thread thread) {
        Routine routine = thread == null ? null : Routine.of(StandIns.actual(thread));
        return routine != null && routine.scheduler().equals(stepper.scheduler());
    }

    int count() {
        return live.size();
    }

    /** Any thread may call this. */
    List<Member> live() {
        var all = new ArrayList<>(live.values());
        all.sort(BY_NUMBER);
        return all;
    }

    Collection<Member> atMonitors() {
        return atMonitors;
    }

    Member add(Routine routine, @Nullable Member creator, @Nullable CallSite origin) {
        return live.computeIfAbsent(routine, _ -> new Member(routine, ++created, creator, origin, chooser));
    }

    void remove(Member member) {
        live.remove(member.routine);
    }

    void noteAtMonitor(Member member) {
        atMonitors.add(member);
    }

    /** Takes in every wake-up so far, and tells whether anyone can run. */
    boolean collect() {
        // A monitor's exit wakes its successor through another thread, whose speed must not decide the schedule.
        for (Member member : atMonitors) Unblocker.awaitDone(member.thread());
        stepper.drain(this::makeRunnable);
        return !runnable.isEmpty();
    }

    Member takeNext(long step) {
        return take(chooser.choose(runnable, step));
    }

    void take(Member member) {
        take(Collections.binarySearch(runnable, member, BY_NUMBER));
    }

    private Member take(int index) {
        Member member = runnable.remove(index);
        member.runnable = false;
        atMonitors.remove(member);
        return member;
    }

    private void makeRunnable(Routine routine) {
        Member member = add(routine, null, null); // It is new only if an outside thread started it.
        member.runnable = true;
        runnable.add(-Collections.binarySearch(runnable, member, BY_NUMBER) - 1, member);
    }
}
