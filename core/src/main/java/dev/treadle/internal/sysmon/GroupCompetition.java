package dev.treadle.internal.sysmon;

import dev.treadle.internal.account.Group;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.SystemMonitor.View;

/**
 * Tells whether scheduling groups compete for the Ps, so that dividing them is worth a lock for each turn. They do not while
 * nearly every turn serves one group that is not light and the queues are short, as in a busy server with one route.
 */
final class GroupCompetition {
    private static final long WINDOW_NANOS = 1_000_000;
    /** Another group's work may be waiting unseen, and must not for longer than this. */
    private static final long LONGEST_WAIT_NANOS = 10_000_000;
    /** For how long a second group is expected to come back. */
    private static final long MEMORY_NANOS = 2_000_000_000;
    /** A wake-up that finds nothing to do is a turn in no group, so a few of those mean nothing. */
    private static final int TURNS_PER_UNGROUPED_SPELL = 8;

    private final View view;

    private long judgedAt;
    private long severalUntil;
    private int slices;
    private int groupChanges;
    private int ungroupedSpells;

    GroupCompetition(View view) {
        this.view = view;
    }

    /** Judges the time since it last did, unless that was a moment ago. */
    boolean isSeen(long now) {
        long window = now - judgedAt;
        if (window < WINDOW_NANOS) return false;
        judgedAt = now;
        Processor[] all = view.processors().all();
        long queued = (long) view.global().size() + view.longWork().queuedByGroup();
        int served = -slices;
        int changes = -groupChanges;
        int spells = -ungroupedSpells;
        boolean unequal = false;
        for (Processor processor : all) {
            queued += processor.queue().size();
            served += processor.schedTick();
            changes += processor.groupChanges();
            spells += processor.ungroupedSpells();
            Group group = processor.lastGroup();
            unequal |= group != null && (group.weight() < Group.DEFAULT_WEIGHT || !group.equals(all[0].lastGroup()));
        }
        slices += served;
        groupChanges += changes;
        ungroupedSpells += spells;
        if (changes != 0 || unequal) severalUntil = now + MEMORY_NANOS;
        if (view.idle().count() > 0 || !view.wakeups().hasWork()) return false;
        return now < severalUntil
                || (long) spells * TURNS_PER_UNGROUPED_SPELL > served
                || queued * window >= LONGEST_WAIT_NANOS * served;
    }
}
