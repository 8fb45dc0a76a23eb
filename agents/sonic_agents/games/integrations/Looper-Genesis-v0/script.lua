-- The contest's reward: 9,000 for the level's width, and up to 1,000 for finishing early.
local paid = 0

local function share()
  local covered = (data.x - data.start_x) / (data.goal_x - data.start_x)
  return math.max(0, math.min(1, covered))
end

function contest_reward()
  local total = 9000 * share()
  if share() == 1 then
    total = total + 1000 * math.max(0, 1 - scenario.frame / 18000)
  end
  local reward = total - paid
  paid = total
  return reward
end

function contest_done()
  return data.lives < 3 or share() == 1
end
