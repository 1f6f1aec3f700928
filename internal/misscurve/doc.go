// Package misscurve estimates how often a running buffer pool would miss at other sizes.
//
// # The idea
//
// A pool of a sixteenth of the frames, given the references to a sixteenth of the pages,
// misses a sixteenth as often. So the curve samples pages by key, and plays their
// references through the pool's own policy at five sizes, each scaled down by the sampling
// rate. These are the miniature simulations of Waldspurger and others (FAST 2015 and
// ATC 2017). One of them has the pool's own size. Its error is known, and corrects the rest.
//
// # Terms
//
//   - A miniature is one of the five simulated pools.
//   - An observation is a reference that is played through them. The pool reports each
//     miss of a sampled page, and each hit on a frame that is watched.
//   - An epoch lasts until the smallest miniature's hand has gone about half a lap. A page
//     whose usage counts are full is not watched until the next. So a hot page costs
//     little, and nothing at all while no miniature misses.
//   - An interval is a stretch of time for which the simulated misses are set against the
//     pool's real counts. The curve is the sum of the intervals.
//   - A burst is two intervals of observations. If they came too fast a pause follows, in
//     which nothing is observed. Its intervals are taken to be like the burst's second,
//     the model: the first is the one in which the miniatures catch up.
//   - The gap is those of them in which the real pool's ratio was not the model's. The load
//     has changed, so the pause ends early, and the next burst tells what the gap was like.
//     The next pause is longer by as much.
//
// To thin the observations out instead of pausing would make each page seem colder than it is.
//
// # What counts
//
// A ratio is misses over hits and misses. A Create and a Prefetch bring a page in and are
// neither. A Put stands for the fetch that TryView did not serve. Prewarm is a miss at each
// size that has an empty frame. A DropFunc knows only the real pool's pages, and the
// others age out. A read that only a smaller size would have made is taken to succeed, so
// during an outage those sizes read low. Between bursts, a change of load that leaves the
// real ratio as it was is not seen.
//
// # Files
//
// watcher.go joins it to a pool, curve.go chooses what to observe, pace.go makes the pauses,
// simulation.go and miniature.go play the references, and estimate.go turns misses into ratios.
package misscurve
