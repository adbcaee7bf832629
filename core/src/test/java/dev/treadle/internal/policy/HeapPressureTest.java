package dev.treadle.internal.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.policy.Model.Work;
import java.util.ArrayList;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** The heap holds 1,000, and the rest of the program keeps 40. So 120 is high, 80 no longer is, and 320 is critical. */
class HeapPressureTest {
    private static final long LIMIT = 1000;

    private final HeapPressure heap = new HeapPressure();
    private long used;

    HeapPressureTest() {
        grow(40);
        heap.rebase(0);
    }

    private void grow(long bytes) {
        used += bytes;
        heap.sample(used, LIMIT);
    }

    private void collectGarbageOf(long bytes) {
        grow(bytes);
        grow(-bytes);
    }

    /** With a P for each job, so that none is a surplus. */
    private boolean isCritical() {
        return heap.isCritical(1, 1);
    }

    private Work begin(long footprint) {
        grow(footprint);
        var job = new Work(Model.ENDLESS, footprint, true);
        heap.add(job, footprint);
        return job;
    }

    @Test
    void itCountsTheJobsInProgressAndOneMore() {
        begin(35);
        begin(35);
        assertThat(heap.isHigh()).isFalse();
        begin(35);
        assertThat(heap.isHigh()).isTrue();
        for (int i = 0; i < 5; i++) begin(35);
        assertThat(isCritical()).isFalse();
        begin(35);
        assertThat(isCritical()).isTrue();
    }

    @Test
    void itStaysHighUntilItHasFallenWellBelow() {
        Work first = begin(35);
        Work second = begin(35);
        begin(35);
        assertThat(heap.isHigh()).isTrue();
        heap.remove(first);
        assertThat(heap.isHigh()).isTrue();
        heap.remove(second);
        assertThat(heap.isHigh()).isFalse();
    }

    @Test
    void aCollectionShowsThatWhatJobsAllocatedWasGarbage() {
        for (int i = 0; i < 10; i++) begin(35);
        assertThat(isCritical()).isTrue();
        grow(-350);
        assertThat(heap.isHigh()).isFalse();
    }

    @Test
    void jobsBeyondOneForEachPMayHaveASixteenthOfTheRoom() {
        for (int i = 0; i < 4; i++) begin(20);
        assertThat(heap.isCritical(4, 2)).isFalse();
        assertThat(heap.isCritical(4, 1)).isTrue();
    }

    @Test
    void whatAJobAllocatesLaterCountsAsFarAsItSurvivedLastTime() {
        Work job = begin(0);
        allocate(job, 400);
        assertThat(isCritical()).as("before any collection").isTrue();
        grow(-360);
        allocate(job, 700);
        assertThat(heap.isHigh()).as("40, and a tenth of 700").isFalse();
        allocate(job, 200);
        assertThat(heap.isHigh()).isTrue();
        assertThat(isCritical()).isFalse();
        grow(-100);
        assertThat(isCritical()).as("after most has survived").isTrue();
    }

    private void allocate(Work job, long bytes) {
        heap.charge(job, bytes);
        grow(bytes);
    }

    @Test
    void loopsThatAllocateNothingAreNotBlamedForAFullHeap() {
        for (int i = 0; i < 10; i++) begin(0);
        grow(900);
        collectGarbageOf(50);
        assertThat(heap.isHigh()).isFalse();
    }

    @Test
    void theRoomIsWhatTheRestOfTheProgramLeaves() {
        grow(800);
        heap.rebase(0);
        assertThat(heap.isHigh()).isFalse();
        begin(35);
        assertThat(isCritical()).isTrue();
    }

    @Test
    void nothingIsLeftOnceEveryJobHasEnded() {
        var random = new SplittableRandom(1);
        for (int round = 0; round < 1000; round++) {
            var jobs = new ArrayList<Work>();
            for (int event = 0; event < 30; event++) {
                switch (random.nextInt(4)) {
                    case 0 -> jobs.add(begin(random.nextLong(25)));
                    case 1 -> jobs.forEach(job -> heap.charge(job, random.nextLong(25)));
                    case 2 -> grow(-random.nextLong(used - 39));
                    default -> {
                        if (!jobs.isEmpty()) heap.remove(jobs.remove(random.nextInt(jobs.size())));
                    }
                }
            }
            jobs.forEach(heap::remove);
            collectGarbageOf(1);
            assertThat(heap.isHigh()).as("round %d", round).isFalse();
            grow(40 - used);
        }
    }
}
