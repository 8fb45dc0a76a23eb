-- The contest's reward: 9,000 for the way from a level's start to its goal, and up to 1,000 for
-- finishing early. A level with no goal pays 1 for each pixel. levels.lua has the starts and goals.

-- The hero's place in the level, in pixels.
local function hero_x()
$position
end

-- This is asked once in every frame.
$memory
local function has_died()
$death
end

local LEAP = 48        -- Pixels. No hero moves so far in a frame by himself.
local LEAP_FRAMES = 3  -- A leap that does not last so long was a number caught half written.
local SCREEN = 256     -- A leap back to the level's first screen is a new life, or a new level.

local start, goal, x
local frame, leaping, total, reward, is_over = -1, 0, 0, 0, false

local function earned()
  if not goal then return x - start end
  local share = math.max(0, math.min(1, (x - start) / (goal - start)))
  if share < 1 then return 9000 * share end
  is_over = true
  return 9000 + 1000 * math.max(0, 1 - scenario.frame / 18000)
end

-- stable-retro asks for the reward and for the end apart, and both need this done once.
local function update()
  if scenario.frame == frame then return end
  frame, reward = scenario.frame, 0
  local now, is_dead = hero_x(), has_died()
  if not start then
    start, goal = start_and_goal()
    x = now
  end
  is_over = is_over or is_dead
  leaping = math.abs(now - x) > LEAP and leaping + 1 or 0
  if leaping >= LEAP_FRAMES and now < x and now < start + SCREEN then is_over = true end
  local is_junk = goal and now > goal + (goal - start)  -- RAM may hold anything as a level loads.
  if is_over or is_junk or (leaping > 0 and leaping < LEAP_FRAMES) then return end
  x, leaping = now, 0
  reward = earned() - total
  total = total + reward
end

function contest_reward()
  update()
  return reward
end

function contest_done()
  update()
  return is_over
end
