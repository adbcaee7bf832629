package dev.treadle.kit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import com.google.common.util.concurrent.RateLimiter;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.VirtualTime;
import dev.treadle.testing.ConcurrentTest;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import io.github.resilience4j.ratelimiter.internal.AtomicRateLimiter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.Test;

/** Libraries as they come, with no injected clock. */
@ConcurrentTest
@VirtualTime
class LibrariesIT {
    @Test
    void aCaffeineEntryExpiresToTheNanosecond() throws Exception {
        Cache<String, String> cache =
                Caffeine.newBuilder().expireAfterWrite(ofMinutes(5)).build();
        cache.put("key", "value");
        // Caffeine keeps a flag in the lowest bit of its times.
        Thread.sleep(ofMinutes(5).minusNanos(2));
        assertThat(cache.getIfPresent("key")).isEqualTo("value");
        Thread.sleep(Duration.ofNanos(2));
        assertThat(cache.getIfPresent("key")).isNull();
    }

    @Test
    void caffeinesSchedulerEvictsByItself() {
        var evicted = new CompletableFuture<Duration>();
        Cache<String, String> cache = Caffeine.newBuilder()
                .expireAfterWrite(ofMinutes(5))
                .scheduler(Scheduler.systemScheduler())
                .removalListener((_, _, _) -> evicted.complete(Bubble.elapsed()))
                .build();
        cache.put("key", "value");
        assertThat(evicted.join()).isEqualTo(ofMinutes(5));
        assertThat(cache.estimatedSize()).isZero();
    }

    @Test
    void guavasRateLimiterTakesNineSecondsForTenPermits() {
        RateLimiter limiter = RateLimiter.create(1);
        for (int second = 0; second < 10; second++) {
            limiter.acquire();
            assertThat(Bubble.elapsed()).isEqualTo(ofSeconds(second));
        }
    }

    @Test
    void resilience4jsRateLimiterRefillsOnTheSecond() {
        var limiter = new AtomicRateLimiter(
                "api",
                RateLimiterConfig.custom()
                        .limitForPeriod(2)
                        .limitRefreshPeriod(ofSeconds(1))
                        .timeoutDuration(ofSeconds(5))
                        .build());
        for (int permit = 0; permit < 10; permit++) {
            assertThat(limiter.acquirePermission()).isTrue();
            assertThat(Bubble.elapsed()).isEqualTo(ofSeconds(permit / 2));
        }
    }

    @Test
    void failsafeGivesUpAtItsMaxDuration() {
        RetryPolicy<String> policy = RetryPolicy.<String>builder()
                .withMaxRetries(-1)
                .withDelay(ofSeconds(7))
                .withMaxDuration(ofSeconds(30))
                .build();
        var attempts = new ArrayList<Duration>();
        assertThrows(
                IllegalStateException.class,
                () -> Failsafe.with(policy).run(() -> {
                    attempts.add(Bubble.elapsed());
                    Thread.sleep(ofSeconds(1));
                    throw new IllegalStateException();
                }));
        assertThat(attempts).containsExactly(ofSeconds(0), ofSeconds(8), ofSeconds(16), ofSeconds(24), ofSeconds(30));
    }

    @Test
    void awaitilityReturnsAtTheFirstPollThatHolds() {
        var ready = new CompletableFuture<String>().completeOnTimeout("", 2_550, TimeUnit.MILLISECONDS);
        await().atMost(ofMinutes(1)).until(ready::isDone);
        assertThat(Bubble.elapsed()).isEqualTo(ofMillis(2_600));
    }

    @Test
    void awaitilityTimesOutOnTime() {
        assertThrows(
                ConditionTimeoutException.class,
                () -> await().atMost(ofMinutes(1)).until(() -> false));
        assertThat(Bubble.elapsed()).isEqualTo(ofMinutes(1));
    }
}
