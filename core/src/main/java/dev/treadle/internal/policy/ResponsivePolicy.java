package dev.treadle.internal.policy;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Serves short work at once, and finishes long work as early as running each job to its end would.
 *
 * <ol>
 *   <li>Short work goes first. A goroutine that computes for 2 ms without waiting is a job. While jobs end within a slice
 *       anyway, preempting them costs more than it gives, and it takes up to a slice to be one.
 *   <li>Jobs run in order of age. One that uses up its {@link Allowance} drops to a second level, which takes turns of a
 *       slice and has a quarter of the long work's time.
 *   <li>When short and long work both want the Ps, each has half ({@link Share}).
 *   <li>New goroutines are held while they would only add to the line ({@link Admission}).
 *   <li>Memory decides before latency ({@link HeapPressure}). When jobs have much of it, its holders run in order of age.
 *       When they have too much, a further job stops short work for a second, since that is where jobs come from: it runs
 *       only on Ps that jobs leave free, as on the JDK.
 *   <li>A job that holds a wanted lock goes first, for up to half of the long work's time.
 * </ol>
 */
public final class ResponsivePolicy<J extends Job<J>> extends Policy<J> {
    /** Some twenty times what suspending and resuming a thread costs. */
    private static final long THRESHOLD_NANOS = 2_000_000;
    /** Longer than most critical sections. A holder that needs more is favoured again. */
    private static final long FAVOUR_NANOS = 3_000_000;

    private static final long LEAST_PATIENCE_NANOS = 100_000_000;
    private static final long RELIEF_NANOS = 200_000_000;
    private static final long SECOND = 1_000_000_000;

    private final JobList<J> favoured = new JobList<>();
    private final JobList<J> firstLevel = new JobList<>();
    private final JobList<J> secondLevel = new JobList<>();

    // Short work waits for about the band, and a burst of it has every P for about the limit.
    private final Share longShare = new Share(2, THRESHOLD_NANOS, SLICE_NANOS);
    private final Share secondShare = new Share(4, SLICE_NANOS * 3 / 4, SLICE_NANOS);
    private final Share unfavouredShare = new Share(2, FAVOUR_NANOS, FAVOUR_NANOS);

    private final Allowance allowance = new Allowance();
    private final Admission admission = new Admission();
    private final HeapPressure heap;

    /** The place of the first held goroutine among the jobs of goroutines that had started before. */
    private long heldOrder;

    private long threshold = THRESHOLD_NANOS;
    private boolean savesMemory;
    private long shortWorkStoppedUntil;
    private long relievedAt;

    public ResponsivePolicy() {
        this(new HeapPressure());
    }

    private ResponsivePolicy(HeapPressure heap) {
        this.heap = heap;
    }

    @Override
    Policy<J> sibling() {
        return new ResponsivePolicy<>(heap);
    }

    @Override
    long expectedNanos() {
        return allowance.expectedNanos();
    }

    @Override
    public int held() {
        return admission.held;
    }

    @Override
    public long thresholdNanos() {
        return threshold;
    }

    @Override
    public void begin(J job, long ranNanos, boolean first, long footprint) {
        if (live == 0 && admission.held == 0) {
            longShare.settle();
            secondShare.settle();
            unfavouredShare.settle();
            admission.noteShortStart();
        }
        if (whole.live() <= whole.processors / 2) heap.rebase(footprint);
        super.begin(job, ranNanos, first, footprint);
        heap.add(job, footprint);
        if (first) admission.noteLongStart();
        reviewMemory();
        if (savesMemory && heap.isCritical(whole.live(), whole.processors)) whole.stopShortWork(SECOND);
    }

    @Override
    public void end(J job) {
        super.end(job);
        heap.remove(job);
        allowance.finished(job.used);
        if (job.used < SLICE_NANOS) threshold = Math.clamp(2 * job.used, threshold, SLICE_NANOS);
        if (job.first || !savesMemory) admission.noteProgress();
        reviewMemory();
    }

    @Override
    public void favour(J job) {
        if (!firstLevel.equals(job.list) && !secondLevel.equals(job.list)) return;
        job.favourLeft = FAVOUR_NANOS;
        // Or it would follow each favour with a whole turn, out of order, and on the account of the others.
        if (job.demoted) job.turnUsed = SLICE_NANOS;
        await(job);
    }

    @Override
    public void charge(J job, long bytes) {
        heap.charge(job, bytes);
    }

    @Override
    public void sampleHeap(long used, long limit) {
        heap.sample(used, limit);
        reviewMemory();
    }

    @Override
    public boolean hold() {
        if (admission.held == 0) heldOrder = begun;
        return admission.hold(jobsInLine(), processors);
    }

    @Override
    public void setSuspensionPending(boolean pending) {
        admission.cautious = pending;
    }

    @Override
    public void startHeld() {
        heldOrder = begun;
        admission.start();
    }

    @Override
    public boolean startsNewestHeld() {
        boolean starts = triesNewest();
        if (starts) admission.startNewest();
        return starts;
    }

    @Override
    public void putBehindHeld(J job) {
        job.order += admission.held + 1L;
    }

    @Override
    public void noteShortStart() {
        admission.noteShortStart();
    }

    @Override
    public @Nullable J next() {
        int total = running.size + 1;
        boolean others = firstLevelWaits() || secondLevel.size > 0;
        if (favoured.size > 0 && (!others || runningFavoured() < favouredDue(total))) return favoured.first;
        if (secondLevel.size > 0 && (!firstLevelWaits() || runningDemoted() < secondShare.due(total))) {
            return secondLevel.first;
        }
        J oldest = firstLevel.first;
        if (oldest != null && isBehindHeld(oldest)) return null;
        boolean heldIsOlder = oldest != null && admission.held > 0 && !oldest.first && oldest.order >= heldOrder;
        return heldIsOlder && !savesMemory ? null : oldest;
    }

    @Override
    public boolean isOwed() {
        return wantsProcessors() && running.size < due();
    }

    @Override
    public @Nullable J victimForShortWork() {
        if (running.size <= due()) return null;
        J job = unfavoured(true, true);
        return job != null ? job : anyFavoured();
    }

    @Override
    public @Nullable J victimForLongWork() {
        int total = running.size;
        int demoted = runningDemoted();
        boolean others = firstLevelWaits() || secondLevel.size > 0;
        if (others && runningFavoured() > favouredDue(total)) return anyFavoured();
        if (favoured.size > 0 && runningFavoured() < favouredDue(total)) {
            // A second level that has only its share would at once take a P back from the first.
            J ofFirstLevel = demoted <= secondShare.due(total) ? unfavoured(true, false) : null;
            return ofFirstLevel != null ? ofFirstLevel : unfavoured(true, true);
        }
        if (firstLevelWaits() && demoted > secondShare.due(total)) return unfavoured(false, true);
        if (secondLevel.size > 0 && demoted < secondShare.due(total)) return unfavoured(true, false);
        J youngest = unfavoured(true, false);
        J oldestWaiting = firstLevel.first;
        if (youngest != null && oldestWaiting != null && oldestWaiting.order < youngest.order) return youngest;
        if (youngest != null && isBehindHeld(youngest)) return youngest;
        J longestTurn = secondLevel.size > 0 ? unfavoured(false, true) : null;
        return longestTurn != null && longestTurn.turnUsed >= SLICE_NANOS ? longestTurn : null;
    }

    @Override
    public boolean watchesStarts() {
        return admission.watchesStarts();
    }

    @Override
    public boolean releasesHeld() {
        return (admission.releases() || triesNewest()) && !stopsShortWork();
    }

    @Override
    public boolean jobsGrow() {
        return heap.isGrowing();
    }

    @Override
    public boolean savesMemory() {
        return savesMemory || stopsShortWork();
    }

    @Override
    public long nanosUntilTurnEnds() {
        J longestTurn = secondLevel.size > 0 ? unfavoured(false, true) : null;
        return longestTurn == null || longestTurn.turnUsed >= SLICE_NANOS
                ? Long.MAX_VALUE
                : SLICE_NANOS - longestTurn.turnUsed;
    }

    @Override
    public boolean hasFavoured() {
        return favoured.size > 0;
    }

    @Override
    public void forEachWaiting(Consumer<J> action) {
        favoured.forEach(action);
        firstLevel.forEach(action);
        secondLevel.forEach(action);
    }

    @Override
    void passed(long nanos) {
        int total = Math.max(running.size, 1);
        longShare.pass(nanos, running.size, processors, wantsProcessors());
        if (running.size > 0) {
            secondShare.pass(nanos, runningDemoted(), total, secondLevel.size > 0);
            unfavouredShare.pass(nanos, total - runningFavoured(), total, firstLevelWaits() || secondLevel.size > 0);
        }
        for (J job = running.first; job != null; job = job.next) {
            if (job.used >= 2 * SLICE_NANOS) threshold = THRESHOLD_NANOS;
        }
        allowance.pass(nanos);
        long patience = savesMemory ? SECOND : Math.clamp(allowance.expectedNanos(), LEAST_PATIENCE_NANOS, SECOND);
        admission.pass(nanos, patience, !savesMemory);
        relieve();
        if (wantsProcessors()) demoteOverdue();
    }

    /** A job that was cut short is first in line for the rest of its turn, so that turns come out even. */
    @Override
    void enqueue(J job) {
        if (job.favourLeft > 0) {
            favoured.addLast(job);
        } else if (!job.demoted) {
            firstLevel.addByAge(job);
        } else if (job.turnUsed < SLICE_NANOS) {
            secondLevel.addFirst(job);
        } else {
            job.turnUsed = Math.min(job.turnUsed - SLICE_NANOS, SLICE_NANOS / 2);
            secondLevel.addLast(job);
        }
    }

    private void demoteOverdue() {
        for (J job = running.first; job != null; job = job.next) {
            if (job.demoted || job.used < allowance.nanos() || mustFinish(job)) continue;
            job.demoted = true;
            job.turnUsed = SLICE_NANOS;
            allowance.usedUp();
        }
    }

    private void reviewMemory() {
        boolean saves =
                (heap.isHigh() || heap.isCritical(whole.live(), whole.processors)) && whole.live() > whole.processors;
        savesMemory = saves;
        if (!saves) return;
        for (J job = running.first; job != null; job = job.next) job.demoted &= !mustFinish(job);
        for (J next = secondLevel.first; next != null; ) {
            J job = next;
            next = job.next;
            job.demoted = !mustFinish(job);
            if (!job.demoted) await(job);
        }
    }

    /** A loop that holds no memory frees none by going first. */
    private boolean mustFinish(J job) {
        return savesMemory && heap.holdsMuch(job, whole.live());
    }

    /** The jobs that run may be spinning for one that waits, so now and then the one that has waited longest gets a turn. */
    private void relieve() {
        if (firstLevel.size == 0) relievedAt = now;
        if (now - relievedAt < (savesMemory ? SECOND : RELIEF_NANOS)) return;
        relievedAt = now;
        J longest = firstLevel.first;
        for (J job = longest; job != null && longest != null; job = job.next) {
            if (job.waitingSince < longest.waitingSince && !isBehindHeld(job)) longest = job;
        }
        if (longest != null && !isBehindHeld(longest)) favour(longest);
    }

    @Override
    void stopShortWork(long nanos) {
        shortWorkStoppedUntil = now + nanos;
    }

    @Override
    public boolean stopsShortWork() {
        return whole.equals(this) ? now < shortWorkStoppedUntil : whole.stopsShortWork();
    }

    private int due() {
        return stopsShortWork() ? processors : longShare.due(processors);
    }

    private int favouredDue(int total) {
        return total - unfavouredShare.due(total);
    }

    private boolean wantsProcessors() {
        return waiting > 0 || admission.held > 0;
    }

    /** The held goroutines are in the first level's line. */
    private boolean firstLevelWaits() {
        return firstLevel.size > 0 || admission.held > 0;
    }

    /** Its place is one that the held goroutines, as they begin, have not reached. */
    private boolean isBehindHeld(J job) {
        return admission.held > 0 && job.order >= begun;
    }

    private boolean triesNewest() {
        return admission.held > 0 && !savesMemory() && admission.triesNewest(jobsInLine(), processors);
    }

    private int jobsInLine() {
        return firstLevel.size + running.size - runningDemoted();
    }

    private int runningDemoted() {
        int count = 0;
        for (J job = running.first; job != null; job = job.next) count += job.demoted && job.favourLeft == 0 ? 1 : 0;
        return count;
    }

    private int runningFavoured() {
        int count = 0;
        for (J job = running.first; job != null; job = job.next) count += job.favourLeft > 0 ? 1 : 0;
        return count;
    }

    private @Nullable J anyFavoured() {
        J job = running.first;
        while (job != null && (job.favourLeft == 0 || !isMovable(job))) job = job.next;
        return job;
    }

    /** Of the running jobs on these levels, returns the second level's furthest into its turn, or else the youngest. */
    private @Nullable J unfavoured(boolean first, boolean second) {
        J found = null;
        for (J job = running.first; job != null; job = job.next) {
            if (job.favourLeft > 0 || !isMovable(job) || !(job.demoted ? second : first)) continue;
            if (found == null || yieldsBefore(job, found)) found = job;
        }
        return found;
    }

    private boolean yieldsBefore(J job, J other) {
        if (job.demoted != other.demoted) return job.demoted;
        return job.demoted ? job.turnUsed > other.turnUsed : job.order > other.order;
    }
}
