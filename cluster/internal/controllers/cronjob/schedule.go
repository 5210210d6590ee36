package cronjob

import (
	"cmp"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"
)

// tooManyMissed is the number of missed starts beyond which the controller complains.
const tooManyMissed = 100

// scheduleTimes returns the latest scheduled time that is still owed a job, and the first one to come. Either may be zero.
func (c *controller) scheduleTimes(cronJob *batchv1.CronJob) (scheduled, next time.Time) {
	spec := &cronJob.Spec
	schedule, _ := cron.ParseStandard(spec.Schedule) // validation has parsed it
	zone := c.zone(ptr.Deref(spec.TimeZone, ""))
	now := c.clock.Now().In(zone)
	since := cmp.Or(cronJob.Status.LastScheduleTime, &cronJob.CreationTimestamp).In(zone)
	if deadline := spec.StartingDeadlineSeconds; deadline != nil && now.Sub(since).Seconds() > float64(*deadline) {
		since = now.Add(-time.Duration(*deadline) * time.Second)
	}
	next = schedule.Next(since)
	if next.IsZero() {
		c.events.Warning(cronJob, "InvalidSchedule",
			"invalid schedule: "+spec.Schedule+" : time difference between two schedules is less than 1 second")
	}
	if next.IsZero() || next.After(now) {
		return time.Time{}, next.UTC()
	}
	period := schedule.Next(next).Sub(next)
	missed := now.Sub(next)/period + 1
	if missed > tooManyMissed {
		c.events.Warning(cronJob, "TooManyMissedTimes",
			"too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew")
		// Most schedules are regular, and then there is no need to walk through every missed time.
		if recent := schedule.Next(next.Add((missed - 2) * period)); !recent.After(now) {
			next = recent
		}
	}
	for !next.IsZero() && !next.After(now) {
		scheduled = next
		next = schedule.Next(next)
	}
	return scheduled, next.UTC()
}

func scheduleChanged(old, cronJob *batchv1.CronJob) bool {
	return old.Spec.Schedule != cronJob.Spec.Schedule || !ptr.Equal(old.Spec.TimeZone, cronJob.Spec.TimeZone)
}

// nextScheduleTime is the first scheduled time to come, or now for a schedule that has none.
func (c *controller) nextScheduleTime(cronJob *batchv1.CronJob) time.Time {
	schedule, _ := cron.ParseStandard(cronJob.Spec.Schedule) // validation has parsed it
	now := c.clock.Now()
	return cmp.Or(schedule.Next(now.In(c.zone(ptr.Deref(cronJob.Spec.TimeZone, "")))).UTC(), now)
}

// zone loads a time zone that validation has accepted. The controller's own is UTC.
func (c *controller) zone(name string) *time.Location {
	if c.zones[name] == nil {
		zone, _ := time.LoadLocation(name)
		c.zones[name] = cmp.Or(zone, time.UTC)
	}
	return c.zones[name]
}
