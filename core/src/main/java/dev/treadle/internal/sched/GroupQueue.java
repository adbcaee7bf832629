package dev.treadle.internal.sched;

import dev.treadle.internal.account.Account;
import dev.treadle.internal.account.Group;
import dev.treadle.internal.policy.Policy;
import dev.treadle.internal.policy.PolicyGroup;
import dev.treadle.internal.sched.QueueListener.Place;
import org.jspecify.annotations.Nullable;

/**
 * The goroutines of one scheduling group, or of none, that wait with one scheduler's policy and are not jobs. It is used
 * under the policy's lock.
 */
final class GroupQueue extends PolicyGroup<LongJob> {
    /** Runnable short work, while the Ps are split by weight. */
    final IntrusiveQueue<Routine> runnable = new IntrusiveQueue<>();

    /** What the policy does not let start yet. */
    final IntrusiveQueue<Routine> held = new IntrusiveQueue<>();

    private final @Nullable Group group;

    /** The held goroutine that was last started ahead of its turn. */
    private long outOfTurnId;

    GroupQueue(@Nullable Group group, Policy<LongJob> policy) {
        super(policy);
        this.group = group;
    }

    /** Takes over a G that the caller owns and that has done no work yet, if the policy wants it to wait. */
    boolean hold(Routine routine) {
        if (!policy.hold()) return false;
        Observers.OF_QUEUES.queued(routine, policy.savesMemory() ? Place.HELD_FOR_MEMORY : Place.HELD, 0);
        held.addLast(routine);
        routine.held = true;
        return true;
    }

    @Nullable
    Routine startHeld() {
        boolean newest = policy.startsNewestHeld();
        Routine routine = newest ? held.pollLast() : held.poll();
        if (routine == null) return null;
        routine.held = false;
        if (newest) outOfTurnId = routine.id();
        else policy.startHeld();
        return routine;
    }

    /** Takes a G out of line, if it is among the first so many that are held. */
    boolean release(Routine routine, int most) {
        if (!routine.held || !held.remove(routine, most)) return false;
        routine.held = false;
        policy.startHeld();
        return true;
    }

    boolean startedOutOfTurn(Routine routine) {
        return routine.id() == outOfTurnId;
    }

    @Override
    protected int weight() {
        return group == null ? Group.DEFAULT_WEIGHT : group.weight();
    }

    @Override
    protected long cpuNanos() {
        return group == null ? -1 : group.cpuNanos();
    }

    @Override
    protected long shortWait(long now) {
        Routine first = runnable.peek();
        Account account = first == null ? null : first.account;
        return account == null ? 0 : account.waitingFor(now);
    }

    @Override
    protected void overloadChanged(boolean begins) {
        if (group != null) group.noteOverload(begins);
    }
}
