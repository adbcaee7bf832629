package dev.treadle.internal.policy;

import static dev.treadle.internal.policy.Model.TICK;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** A {@link Model} for the {@link GroupedPolicy}: a scheduler that is dividing its Ps, without threads. */
final class GroupModel {
    /** A new goroutine that computes for a given time, and ends. */
    static final class Request extends Job<Request> {
        final Tenant tenant;
        final long length;
        long ran;

        private boolean isJob;

        Request(Tenant tenant, long length) {
            this.tenant = tenant;
            this.length = length;
        }
    }

    /** A group, and the clients that send it work. */
    final class Tenant extends PolicyGroup<Request> {
        int weight;
        long cpu;
        boolean isOverloaded;

        private final ArrayDeque<Request> runnable = new ArrayDeque<>();
        private final ArrayDeque<Request> held = new ArrayDeque<>();
        private final ArrayDeque<Long> queuedAt = new ArrayDeque<>();
        private LongSupplier lengths;

        private Tenant(Policy<Request> policy, int weight) {
            super(policy);
            this.weight = weight;
        }

        /** From now on it has this many goroutines, each of which is replaced as it ends. */
        Tenant keepBusy(int count, LongSupplier nextLength) {
            lengths = nextLength;
            for (int i = 0; i < count; i++) start(lengths.getAsLong());
            return this;
        }

        void replaceNoMore() {
            lengths = null;
        }

        Request start(long length) {
            var work = new Request(this, length);
            runnable.add(work);
            queuedAt.add(now);
            grouped.noteQueued(this, 1);
            return work;
        }

        @Override
        protected int weight() {
            return weight;
        }

        @Override
        protected long cpuNanos() {
            return equals(root) ? -1 : cpu;
        }

        @Override
        protected long shortWait(long time) {
            return time - queuedAt.element();
        }

        @Override
        protected void overloadChanged(boolean begins) {
            if (begins == isOverloaded) throw new AssertionError("A change of overload is reported twice");
            isOverloaded = begins;
        }
    }

    private record LockWait(Request holder, Tenant waiter) {}

    final Tenant root;
    final int processors;
    long now;

    private final GroupedPolicy<Request> grouped;
    private final List<Request> running = new ArrayList<>();
    private final List<LockWait> lockWaits = new ArrayList<>();

    GroupModel(Policy<Request> inside, int processors) {
        this.processors = processors;
        this.root = new Tenant(inside, 100);
        this.grouped = new GroupedPolicy<>(root);
        inside.advance(0, processors);
        grouped.start();
    }

    Tenant group(int weight) {
        return new Tenant(grouped.sibling(), weight);
    }

    void awaitLockOf(Request holder, Tenant waiter) {
        lockWaits.add(new LockWait(holder, waiter));
    }

    void runFor(long nanos) {
        for (long end = now + nanos; now < end; ) tick();
    }

    void tick() {
        fillProcessors();
        sysmon();
        for (Request work : running) {
            work.ran += TICK;
            work.tenant.cpu += TICK;
        }
        now += TICK;
        grouped.advance(now, processors);
        for (int i = running.size() - 1; i >= 0; i--) {
            if (running.get(i).ran >= running.get(i).length) end(running.remove(i));
        }
    }

    private void end(Request work) {
        Tenant tenant = work.tenant;
        if (work.isJob) {
            grouped.end(work);
        } else {
            grouped.endShortTurn(tenant);
            tenant.policy.noteShortStart();
        }
        lockWaits.removeIf(wait -> wait.holder().equals(work));
        if (tenant.lengths != null) tenant.start(tenant.lengths.getAsLong());
    }

    private void fillProcessors() {
        while (running.size() < processors && findRunnable()) {}
    }

    private boolean findRunnable() {
        while (grouped.choose() instanceof Tenant tenant) {
            PolicyGroup.Work kind = tenant.nextWork();
            if (kind == PolicyGroup.Work.JOB) break;
            Request work = kind == PolicyGroup.Work.HELD ? startHeld(tenant) : takeShort(tenant);
            if (kind == PolicyGroup.Work.SHORT && tenant.policy.watchesStarts() && tenant.policy.hold()) {
                tenant.held.add(work);
                continue;
            }
            grouped.beginShortTurn(tenant);
            return running.add(work);
        }
        Request job = grouped.next();
        if (job == null) return false;
        grouped.run(job);
        return running.add(job);
    }

    private Request takeShort(Tenant tenant) {
        grouped.noteQueued(tenant, -1);
        tenant.queuedAt.remove();
        return tenant.runnable.remove();
    }

    private static Request startHeld(Tenant tenant) {
        if (tenant.policy.startsNewestHeld()) return tenant.held.removeLast();
        tenant.policy.startHeld();
        return tenant.held.removeFirst();
    }

    private void sysmon() {
        grouped.reviewOverload();
        if (running.size() < processors) return;
        for (Request work : running) {
            if (work.isJob || work.ran < grouped.thresholdNanos()) continue;
            work.isJob = true;
            grouped.assign(work, work.tenant);
            grouped.begin(work, work.ran, true, 0);
            grouped.endShortTurn(work.tenant);
            grouped.run(work);
        }
        for (LockWait wait : lockWaits) {
            if (wait.holder().isJob) grouped.favourFor(wait.holder(), wait.waiter());
        }
        Request victim = grouped.queuedShort() > 0 ? grouped.victimForGroup() : null;
        if (victim == null) victim = grouped.victimForLongWork();
        if (victim == null) return;
        if (!running.remove(victim)) throw new AssertionError("The victim does not run");
        grouped.await(victim);
        fillProcessors();
    }
}
